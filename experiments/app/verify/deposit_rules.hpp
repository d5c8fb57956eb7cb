// What a deposit owes its caller beyond the right sums: it takes only the selected particles, and it adds to
// what the moments hold. A step relies on both only when particles arrive late, so they are tried here
// directly.
#pragma once

#include "experiments/app/verify/deviation.hpp"
#include "experiments/app/verify/tolerance.hpp"
#include "lib/step/simulation.hpp"

namespace semipic::verify {

struct DepositDeviations {
  Deviation selection;    ///< of one call for a part of the particles
  Deviation second_call;  ///< of two such calls, against twice the part
};

/// Collective. `simulation` has just been started from `state`, and stays as it is.
DepositDeviations deposit_rule_deviations(const Simulation& simulation, const HostState& state,
                                          const Scales& scales);

}  // namespace semipic::verify
