// The memory and disk that a run will need, found before anything is allocated.
#pragma once

#include <optional>
#include <string>

#include "lib/setup/case.hpp"
#include "lib/strategy/resolve.hpp"

namespace semipic {

struct MemoryEstimate {
  double largest_rank_bytes = 0;  ///< the peak in the executor's memory, as `peak_memory_bytes` reports it
  double total_bytes = 0;         ///< over all ranks
};

/// Throws Unsupported if the grid cannot be split so, or one rank would overflow an index.
MemoryEstimate estimate_memory(const Case& setup, const Plan& plan, int ranks,
                               Quantities quantities = Quantities::all);

/// Why `ranks_here` of the ranks do not fit this machine, with the memory that they need; empty if they do.
std::optional<std::string> memory_shortfall(const MemoryEstimate& memory, const Plan& plan,
                                            const Machine& machine, int ranks_here);

}  // namespace semipic
