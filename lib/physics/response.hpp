// A particle's response to the fields: the rotation alpha (TPIC Eq. 2) and the new velocity (Eq. 6).
// Real is a number or a SIMD pack. beta = (q/m) dt / 2 and b = beta B at the particle.
#pragma once

#include "lib/core/vec3.hpp"

namespace semipic {

template <class Real>
struct Tensor {
  Real entry[9];  ///< row by row
  SEMIPIC_HD Vec3<Real> times(const Vec3<Real>& v) const {
    return {entry[0] * v.x + entry[1] * v.y + entry[2] * v.z,
            entry[3] * v.x + entry[4] * v.y + entry[5] * v.z,
            entry[6] * v.x + entry[7] * v.y + entry[8] * v.z};
  }
};

/// scale * alpha, where alpha = (I - [b]x + b b^T) / (1 + b.b).
template <class Real>
SEMIPIC_HD Tensor<Real> scaled_rotation(const Vec3<Real>& b, Real scale) {
  const Real s = scale * reciprocal(1 + b.x * b.x + b.y * b.y + b.z * b.z);
  const Vec3<Real> sb = s * b;
  return {{s + sb.x * b.x, sb.x * b.y + sb.z, sb.x * b.z - sb.y,  //
           sb.x * b.y - sb.z, s + sb.y * b.y, sb.y * b.z + sb.x,  //
           sb.x * b.z + sb.y, sb.y * b.z - sb.x, s + sb.z * b.z}};
}

/// v(n+1) = 2 alpha (v + beta E) - v, written as v plus its change. A rounding error in alpha then scales
/// with the change and not with v. `s` is 2 / (1 + b.b).
template <class Real>
SEMIPIC_HD Vec3<Real> pushed_velocity(const Vec3<Real>& v, const Vec3<Real>& beta_e, const Vec3<Real>& b,
                                      const Real& s) {
  const Vec3<Real> force{beta_e.x + v.y * b.z - v.z * b.y, beta_e.y + v.z * b.x - v.x * b.z,
                         beta_e.z + v.x * b.y - v.y * b.x};
  const Real along = dot(beta_e, b);
  return {v.x + s * (force.x + force.y * b.z - force.z * b.y + along * b.x),
          v.y + s * (force.y + force.z * b.x - force.x * b.z + along * b.y),
          v.z + s * (force.z + force.x * b.y - force.y * b.x + along * b.z)};
}

template <class Real>
SEMIPIC_HD Vec3<Real> pushed_velocity(const Vec3<Real>& v, const Vec3<Real>& beta_e, const Vec3<Real>& b) {
  return pushed_velocity<Real>(v, beta_e, b, 2 * reciprocal(1 + b.x * b.x + b.y * b.y + b.z * b.z));
}

/// In a uniform B, every particle would round 2 / (1 + b.b) the same way at every step, and in FP32 that
/// shows as a drift of the energy. Extending the fraction by `any` number of 1 or more makes the rounding
/// random.
template <class Real>
SEMIPIC_HD Vec3<Real> pushed_without_bias(const Vec3<Real>& v, const Vec3<Real>& beta_e, const Vec3<Real>& b,
                                          const Real& any) {
  return pushed_velocity<Real>(v, beta_e, b, (any + any) * reciprocal(any + dot(any * b, b)));
}

}  // namespace semipic
