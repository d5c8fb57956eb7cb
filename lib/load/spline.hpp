// The centred B-splines on a mesh of unit spacing.
#pragma once

#include <cmath>

#include "lib/physics/shape.hpp"

namespace semipic::detail {

/// The spline that is `width` cells wide: CIC's is 2, and TSC's 3.
inline double spline(int width, double distance) {
  if (width == 1) return distance >= -0.5 && distance < 0.5 ? 1 : 0;
  const double half = width / 2.0;
  return ((half + distance) * spline(width - 1, distance + 0.5) +
          (half - distance) * spline(width - 1, distance - 0.5)) /
         (width - 1);
}

}  // namespace semipic::detail
