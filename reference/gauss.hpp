// Gauss's law, restored by displacing the electrons (`scheme.gauss = "displace"`).
#pragma once

#include "reference/mesh.hpp"

namespace semipic::reference {

/// The charge density on the cell centres, deposited with the B-spline one order above W. `background` is the
/// density of a uniform charge that has no particles.
HostField centre_charge(const Problem& problem, const std::vector<ParticleRecord>& particles,
                        double background);

/// The background with which the whole box obeys Gauss's law. Only a PEC wall can tell it from zero, so it is
/// zero in a box without one.
double background_of(const Problem& problem, const HostState& state);

/// sum q W / V_g over the electrons, even in every wall.
HostField electron_charge(const Problem& problem, const std::vector<ParticleRecord>& particles);

/// The nodal displacement, from E(n), the electrons at n + 1/2 and `centre_charge` at n - 1/2 and n + 1/2.
HostField displacement(const Problem& problem, const HostState& state, const HostField& charge_before,
                       const HostField& charge_after);

}  // namespace semipic::reference
