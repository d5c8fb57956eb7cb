// The host memory that this process holds.
#pragma once

#include <cstdint>

namespace semipic {

/// In bytes; 0 where the system does not say.
struct HostMemoryUse {
  std::uint64_t peak_resident = 0;
  std::uint64_t peak_mapped = 0;  ///< what `ulimit -v` limits
};

HostMemoryUse host_memory_use();

}  // namespace semipic
