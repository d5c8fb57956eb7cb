// Runs a sweep against the reference.
#pragma once

#include <functional>

#include "experiments/app/verify/findings.hpp"
#include "experiments/app/verify/sweep.hpp"

namespace semipic::verify {

/// Takes `steps` steps with each pairing, and hands each finding to `announce` as it is made. Collective.
std::vector<Finding> run_sweep(const Sweep& sweep, const std::vector<Scenario>& scenarios, int steps,
                               const Communicator& communicator = {},
                               const std::function<void(const Finding&)>& announce = {});

}  // namespace semipic::verify
