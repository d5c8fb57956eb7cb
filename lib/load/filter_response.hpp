// What the filter does to a wave.
#pragma once

#include <cmath>

#include "lib/core/problem.hpp"

namespace semipic::detail {

/// The factor of all the passes, for a wave with these values of cos(k dx).
inline double filter_response(const Smoothing& filter, const Real3& cosine) {
  const double once = filter.stencil == 27
                          ? (1 + cosine.x) * (1 + cosine.y) * (1 + cosine.z) / 8
                          : filter.alpha + (1 - filter.alpha) * (cosine.x + cosine.y + cosine.z) / 3;
  return filter.passes == 0 ? 1 : std::pow(once, filter.passes);
}

}  // namespace semipic::detail
