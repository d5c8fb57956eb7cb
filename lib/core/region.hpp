// The part of the box, and the range of values, that some output keeps. Both ends count.
#pragma once

#include <limits>

#include "lib/core/vec3.hpp"

namespace semipic {

struct ValueRange {
  double low = std::numeric_limits<double>::lowest(), high = std::numeric_limits<double>::max();

  SEMIPIC_HD bool holds(double value) const { return value >= low && value <= high; }
  bool is_limited() const { return high < ValueRange{}.high; }
};

struct BoxRegion {
  ValueRange x, y, z;

  SEMIPIC_HD bool holds(const Real3& at) const { return x.holds(at.x) && y.holds(at.y) && z.holds(at.z); }
  bool is_limited() const { return x.is_limited() || y.is_limited() || z.is_limited(); }
};

}  // namespace semipic
