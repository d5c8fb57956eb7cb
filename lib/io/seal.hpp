// A checksum over a whole file, kept as a line of text in its first bytes. It is checked before HDF5 reads
// the file, so damage to the file's own structure is caught like damage to its data.
#pragma once

#include "lib/comm/communicator.hpp"
#include "lib/io/files.hpp"

namespace semipic {

/// The smallest block that HDF5 can leave free at the start of a file.
inline constexpr std::size_t seal_bytes = 512;

void seal(const Path& path);
/// What is wrong with a sealed file; empty if nothing is.
std::string damage_of(const Path& path);

namespace detail {

/// The CRC-32 of the bytes [first, end) of a file. A seal is that of all the bytes after it.
struct Checksum {
  std::uint64_t first = seal_bytes, end = seal_bytes, crc = 0;

  bool operator==(const Checksum&) const = default;
  /// Takes in the bytes that follow.
  void add(std::span<const std::byte> bytes);
  void add(const Checksum& next);
  void read_up_to(const Descriptor& file, std::uint64_t limit);
};

/// Reads only what lies between the `known` stretches.
Checksum seal_around(const Path& path, std::vector<Checksum> known);

/// What the first bytes of a file say. Throws Failure unless they are a seal and the size is right.
Checksum stated_seal(const Path& path);

/// Collective: the ranks share the reading evenly. What is wrong with the first of `files` whose bytes do not
/// match its seal; empty if all do.
std::string first_damage(const std::vector<Path>& files, const std::vector<Checksum>& seals,
                         const Communicator& communicator);

}  // namespace detail
}  // namespace semipic
