// The implicit system for E(n + theta) (TPIC Eq. 16), with h = theta dt.
#pragma once

#include "reference/gmres.hpp"
#include "reference/moments.hpp"

namespace semipic::reference {

/// (I + h K + h sigma + h^2 C'C + 4 pi h S M S) e, for an e whose pinned components are zero.
HostField apply_operator(const Problem& problem, const MassMatrix& mass, const HostField& e);

/// E(n) + h C'B(n) - 4 pi h S J^, plus h times Drive::source if that is given
HostField right_hand_side(const Problem& problem, const HostState& state, const HostField& current,
                          const HostField& source = {});

/// E(n + theta)
Solution solve_field(const Problem& problem, const HostState& state, const Moments& moments,
                     const SolverChoice& choice, const HostField& source = {});

/// Takes E and B from step n to n + 1.
void advance_fields(const Problem& problem, const HostField& e_theta, HostState& state);

}  // namespace semipic::reference
