// One particle's part in the output moments, and where it lay at x(n), for `*_kernels.cpp` files.
#pragma once

#include "lib/diagnostics/species_moments.hpp"
#include "lib/exec/for_each.hpp"

namespace semipic {
namespace {

using Terms = Sums<moment_plane::j_dot_e>;

/// `u` is the stored velocity, and `v` the three-velocity. The planes of the heat flux take the sum of q v^2
/// v, or with relativity that of q gamma.
SEMIPIC_HD void add_terms(double q, const Real3& u, const Real3& v, Kinematics law, Terms& terms) {
  terms[moment_plane::density] += q;
  int pair = moment_plane::pressure;
  SEMIPIC_UNROLL
  for (int i = 0; i < 3; ++i) {
    terms[moment_plane::current + i] += q * v[i];
    terms[moment_plane::momentum + i] += q * u[i];
    terms[moment_plane::heat_flux + i] += q * (law.relativistic ? law.lorentz_factor(u) : dot(v, v) * v[i]);
    SEMIPIC_UNROLL
    for (int j = i; j < 3; ++j) terms[pair++] += q * u[i] * v[j];
  }
}

template <Shape shape>
SEMIPIC_HD double weight_on(Int3 node, const Real3& s) {
  return weight<shape>(node.x, s.x) * weight<shape>(node.y, s.y) * weight<shape>(node.z, s.z);
}

/// The product is fused, so that every kernel agrees on whether a particle was in its cell.
SEMIPIC_HD Real3 offset_before(const Real3& s, const Real3& v, const Real3& back) {
  return {fma(-back.x, v.x, s.x), fma(-back.y, v.y, s.y), fma(-back.z, v.z, s.z)};
}

}  // namespace
}  // namespace semipic
