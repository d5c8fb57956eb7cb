// What the particles deposit: the charge, the current J^ and the mass matrix M (TPIC Eq. 3 and 18).
#pragma once

#include "reference/mass_matrix.hpp"

namespace semipic::reference {

/// Components that a wall pins are zero, and so are their rows and columns of `mass`.
struct Moments {
  HostField charge;   ///< sum q W / V_g
  HostField current;  ///< sum q alpha v W / V_g
  MassMatrix mass;    ///< sum beta q alpha W W' / V_g
};

Moments deposit(const Problem& problem, const HostState& state);

/// sum q W W' / V_g, in entry (0, 0) of each block. It is even in every wall.
MassMatrix scalar_mass(const Problem& problem, const std::vector<ParticleRecord>& particles);

}  // namespace semipic::reference
