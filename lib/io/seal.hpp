// A checksum over a whole file, kept as a line of text in its first bytes. It is checked before HDF5 reads
// the file, so damage to the file's own structure is caught like damage to its data.
#pragma once

#include "lib/io/files.hpp"

namespace semipic {

/// The smallest block that HDF5 can leave free at the start of a file.
inline constexpr std::size_t seal_bytes = 512;

void seal(const Path& path);
/// What is wrong with a sealed file; empty if nothing is.
std::string damage_of(const Path& path);

}  // namespace semipic
