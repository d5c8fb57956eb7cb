// What all the ranks of a run can use.
#pragma once

#include "lib/comm/communicator.hpp"
#include "lib/exec/executor.hpp"

namespace semipic {

/// Collective. This rank's machine, less what any other lacks, so that all ranks choose the same strategy. It
/// also says how many ranks share this rank's GPU.
Machine common_machine(Machine own, const Communicator& communicator);

}  // namespace semipic
