#include "experiments/app/campaign/program.hpp"

#include <fcntl.h>
#include <link.h>

#include <set>
#include <string_view>
#include <vector>

#include "lib/core/environment.hpp"
#include "lib/core/scramble.hpp"
#include "lib/io/files.hpp"

namespace semipic::matrix {
namespace {

/// An update of the system must not throw away a week of finished runs.
int note_own_library(dl_phdr_info* object, std::size_t /*size*/, void* files) {
  const std::string_view name = object->dlpi_name;
  if (name.find('/') != name.npos && !name.starts_with("/usr/lib") && !name.starts_with("/lib"))
    static_cast<std::set<Path>*>(files)->emplace(name);
  return 0;
}

std::uint64_t hash_of_contents(const Path& path) {
  const Descriptor file(path, O_RDONLY);
  std::vector<char> piece(std::size_t{1} << 20);
  std::uint64_t hash = 0;
  std::uint64_t offset = 0;
  for (std::size_t size = piece.size(); size > 0; offset += size) {
    size = file.read_at(offset, piece);
    hash = detail::scramble(hash) ^ std::hash<std::string_view>()({piece.data(), size});
  }
  return hash;
}

std::uint64_t hash_of_files() {
  std::set<Path> files{own_executable()};
  dl_iterate_phdr(note_own_library, &files);
  for (const Path& plug_in : files_in(detail::installed("lib/semipic"))) {
    if (plug_in.extension() == ".so") files.insert(plug_in);
  }
  std::uint64_t sum = 0;  // which does not depend on where the files lie
  for (const Path& file : files) sum += hash_of_contents(file);
  return sum;
}

}  // namespace

std::uint64_t program_hash() {
  static const std::uint64_t hash = hash_of_files();
  return hash;
}

}  // namespace semipic::matrix
