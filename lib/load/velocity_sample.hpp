// What a species' `velocity` formulas give, from trial draws at random places.
#pragma once

#include <optional>

#include "lib/case/case.hpp"

namespace semipic::detail {

struct VelocitySample {
  /// All over the box, or on a feed's face, wherever the species has a density. Throws BadInput for a value
  /// that is not finite.
  VelocitySample(const Case& setup, int species, const std::optional<Feed>& feed = {});

  Real3 mean, spread, least, most;
  double peak_speed = 0;
};

}  // namespace semipic::detail
