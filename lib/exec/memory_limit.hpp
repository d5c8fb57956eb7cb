// The memory that a container or a batch job may use.
#pragma once

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <limits>
#include <string>

namespace semipic::detail {

/// The least limit of the process's control groups and all their parents, in either version of the interface.
inline std::uint64_t control_group_limit(const std::filesystem::path& membership = "/proc/self/cgroup",
                                         const std::filesystem::path& root = "/sys/fs/cgroup") {
  std::uint64_t least = std::numeric_limits<std::uint64_t>::max();
  std::ifstream lines(membership);
  for (std::string number, controllers, group; std::getline(lines, number, ':') &&
                                               std::getline(lines, controllers, ':') &&
                                               std::getline(lines, group);) {
    if (!controllers.empty() && controllers != "memory") continue;
    std::filesystem::path folder = root / controllers;
    for (const std::filesystem::path& part : std::filesystem::path(group)) {
      folder /= part.relative_path();
      std::ifstream file(folder / (controllers.empty() ? "memory.max" : "memory.limit_in_bytes"));
      if (std::uint64_t limit = 0; file >> limit) least = std::min(least, limit);
    }
  }
  return least;
}

}  // namespace semipic::detail
