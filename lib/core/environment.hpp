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

namespace detail {

/// The CMake package defines it in each program that links the package.
extern "C" [[gnu::weak]] const char* semipic_package_prefix();

/// Where a file that goes with semipic lies: under `own_prefix` if it is there, and else under the
/// installation that an outside program was built against.
inline std::filesystem::path installed(const std::filesystem::path& relative) {
  std::error_code unknown;
  const bool beside =
      semipic_package_prefix == nullptr || std::filesystem::exists(own_prefix() / relative, unknown);
  return (beside ? own_prefix() : semipic_package_prefix()) / relative;
}

}  // namespace detail

}  // namespace semipic
