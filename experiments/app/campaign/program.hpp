// Tells one build of this program from another, which the git revision cannot: it knows nothing of an
// uncommitted change, or of a kernel in an outside project.
#pragma once

#include <cstdint>
#include <filesystem>

namespace semipic::matrix {

/// A hash of the contents of the executable, its plug-ins, and the libraries that it has loaded from outside
/// the system's own folders.
std::uint64_t program_hash();

/// Whether the file at `executable`, which this process was started from, has since been replaced.
bool was_rebuilt(const std::filesystem::path& executable);

}  // namespace semipic::matrix
