// The memory and disk that a run will need, found before anything is allocated.
#pragma once

#include <optional>
#include <string>

#include "lib/run/prepare.hpp"

namespace semipic {

/// Peaks in the executors' memory, in bytes.
struct MemoryEstimate {
  double total = 0;  ///< over all ranks, as `peak_memory_bytes` reports it
  double largest_rank = 0;
};

/// Throws Unsupported if one rank would hold more particles than it can index.
MemoryEstimate estimate_memory(const Prepared& run);

/// Why `ranks_here` of the run's ranks do not fit this machine, with what they need; empty if they do.
std::optional<std::string> memory_shortfall(const Prepared& run, const MemoryEstimate& memory,
                                            const Machine& machine, int ranks_here);

/// At the end of the run, in bytes.
struct DiskEstimate {
  double snapshots = 0;
  double checkpoints = 0;
  double tables = 0;  ///< run.json, the history and the diagnostics

  double total() const { return snapshots + checkpoints + tables; }
};

DiskEstimate estimate_disk(const Prepared& run);

}  // namespace semipic
