// What a process can ask about itself.
#pragma once

#include <cstdlib>
#include <filesystem>
#include <string>

namespace semipic {

/// Empty if it is unset.
inline std::string environment_value(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

/// Empty where the system does not say.
inline std::filesystem::path own_executable() {
  std::error_code unknown;
  return std::filesystem::read_symlink("/proc/self/exe", unknown);
}

/// The folder that holds the program's bin/: an installation, or a build folder.
inline std::filesystem::path own_prefix() { return own_executable().parent_path().parent_path(); }

}  // namespace semipic
