// The relativistic particle, whose stored velocity is u = gamma v. See docs/relativity.md.
#pragma once

#include "lib/core/particle_record.hpp"

namespace semipic::reference {

/// gamma - 1.
double kinetic(const Real3& u);
/// The three-velocity, under either law.
Real3 velocity_of(const Problem& problem, const ParticleRecord& particle);

/// k', which is gamma - 1 after an implicit push in the fields `e` and `b`. Both have been multiplied by
/// beta.
double predicted_kinetic(const Real3& u, const Real3& e, const Real3& b);
/// u(n + 1): along `pushed`, which is u*, and with the energy that the field has given.
Real3 rescaled(const Real3& u, const Real3& pushed, double predicted);

}  // namespace semipic::reference
