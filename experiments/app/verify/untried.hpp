// What a sweep leaves out, so that a pass is not taken for more than it shows.
#pragma once

#include <string>
#include <vector>

#include "experiments/app/verify/sweep.hpp"

namespace semipic::verify {

/// One sentence for each gap.
std::vector<std::string> untried_by(const Sweep& sweep, const SweepRequest& request,
                                    const std::vector<Scenario>& scenarios, const Machine& machine);

}  // namespace semipic::verify
