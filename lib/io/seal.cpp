#include "lib/io/seal.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <zlib.h>

#include "lib/core/error.hpp"

namespace semipic {
namespace {

std::string seal_for(const Descriptor& file) {
  std::vector<char> buffer(std::size_t{1} << 20);
  std::uint64_t size = seal_bytes;
  uLong checksum = 0;
  while (const std::size_t count = file.read_at(size, buffer)) {
    checksum = crc32(checksum, reinterpret_cast<const Bytef*>(buffer.data()), static_cast<uInt>(count));
    size += count;
  }
  std::string text = fmt::format("semipic checkpoint bytes={} crc32={:08x}\n", size, checksum);
  text.resize(seal_bytes);
  return text;
}

}  // namespace

void seal(const Path& path) {
  const Descriptor file(path, O_RDWR);
  file.write_at(0, seal_for(file));
}

std::string damage_of(const Path& path) {
  try {
    const Descriptor file(path, O_RDONLY);
    std::string stored(seal_bytes, '\0');
    file.read_at(0, stored);
    return stored == seal_for(file) ? "" : path.string() + " is damaged: its size or checksum is wrong";
  } catch (const Failure& error) {
    return error.what();
  }
}

}  // namespace semipic
