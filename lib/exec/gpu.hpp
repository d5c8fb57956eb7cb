// The entry points of the GPU backend, for builds that have one.
#pragma once

#include "lib/exec/executor.hpp"

namespace semipic {

void probe_gpus(Machine& machine);
std::unique_ptr<Executor> make_gpu_executor(int node_rank);

/// The message for a failed allocation; `where` is "host" or "GPU".
std::string out_of_memory_message(const char* where, std::size_t bytes, std::size_t in_use);

}  // namespace semipic
