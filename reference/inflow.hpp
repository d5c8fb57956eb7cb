// The particles that the open faces let in.
#pragma once

#include <vector>

#include "lib/core/host_state.hpp"

namespace semipic::reference {

/// Those of the step from n to n + 1 that are still in the box at its end, with x(n + 3/2) and v(n + 1).
/// Their ids ascend from `first_id`, by less than Inflow::ids_per_step.
std::vector<ParticleRecord> newcomers(const Problem& problem, std::int64_t step, std::uint64_t first_id);

}  // namespace semipic::reference
