// Gauss's law, restored by displacing the electrons (`scheme.gauss = "displace"`).
#pragma once

#include "reference/mesh.hpp"

namespace semipic::reference {

/// The charge density on the cell centres, deposited with the B-spline one order above W. `background` is the
/// density of a uniform charge that has no particles.
HostField centre_charge(const Problem& problem, const std::vector<ParticleRecord>& particles,
                        double background);

/// The background with which the whole box obeys Gauss's law. Only a PEC wall or an open face can tell it
/// from zero, so it is zero in a box without one.
double background_of(const Problem& problem, const HostState& state);

/// sum q W / V_g over the electrons, even in every wall.
HostField electron_charge(const Problem& problem, const std::vector<ParticleRecord>& particles);

/// The charge density on the centres that no particle carries, smoothed where particles have left it.
struct HeldCharge {
  HostField now;     ///< at the time of E; empty while there is none
  HostField coming;  ///< what the next step adds for the particles that this one has stopped

  /// Takes it through one step, with its Drive::current and the particles that did not survive it.
  void advance(const Problem& problem, const HostField& current, const std::vector<ParticleRecord>& removed);
};

/// div E - 4 pi (`charge` + `held`), and 0 in the cells beside an open face.
HostField gauss_error(const Grid& grid, const HostField& e, const HostField& charge, const HostField& held);

/// The nodal displacement, from E(n), the electrons at n + 1/2 and `centre_charge` at n - 1/2 and n + 1/2.
HostField displacement(const Problem& problem, const HostState& state, const HostField& charge_before,
                       const HostField& charge_after, const HostField& held = {});

}  // namespace semipic::reference
