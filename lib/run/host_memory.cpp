#include "lib/run/host_memory.hpp"

#include <sys/resource.h>

#include <algorithm>
#include <fstream>
#include <string>

namespace semipic {

HostMemoryUse host_memory_use() {
  constexpr std::uint64_t kibibyte = 1024;
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  HostMemoryUse use{static_cast<std::uint64_t>(usage.ru_maxrss) * kibibyte, 0};
  std::ifstream status("/proc/self/status");
  for (std::string word; status >> word;) {
    if (std::uint64_t size = 0; (word == "VmPeak:" || word == "VmSize:") && status >> size) {
      use.peak_mapped = std::max(use.peak_mapped, size * kibibyte);
    }
  }
  return use;
}

}  // namespace semipic
