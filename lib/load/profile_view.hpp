// A profile within cells, interpolated linearly from two Gauss points on each axis. That gives each cell's
// mean to fourth order, and never looks across a cell's face, where a step may lie.
#pragma once

#include <cmath>
#include <cstdint>

#include "lib/core/vec3.hpp"

namespace semipic {

/// The Gauss points lie at this fraction of a cell from either face.
inline constexpr double gauss_inset = 0.21132486540518711775;

struct ProfileView {
  const double* values = nullptr;  ///< null if it is uniform
  Vec3<std::int64_t> stride;
  double uniform = 0;

  /// `cell` counts from the first sampled one. The fused products round alike on every backend, so that
  /// equal densities at equal positions give equal charges.
  SEMIPIC_HD double operator()(Int3 cell, const Real3& offset) const {
    if (values == nullptr) return uniform;
    const double* low = values + 2 * dot(vec_cast<std::int64_t>(cell), stride);
    return blend(in_plane(low, offset), in_plane(low + stride.z, offset), offset.z);
  }

 private:
  SEMIPIC_HD static double blend(double low, double high, double offset) {
    constexpr double per_width = 1 / (1 - 2 * gauss_inset);
    return fma((offset - gauss_inset) * per_width, high - low, low);
  }
  SEMIPIC_HD double in_plane(const double* low, const Real3& offset) const {
    const double* high = low + stride.y;
    return blend(blend(low[0], low[stride.x], offset.x), blend(high[0], high[stride.x], offset.x), offset.y);
  }
};

}  // namespace semipic
