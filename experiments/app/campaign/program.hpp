// Tells one build of this program from another, which the git revision cannot: it knows nothing of an
// uncommitted change, or of a kernel in an outside project.
#pragma once

#include <cstdint>

namespace semipic::matrix {

/// A hash of the contents of the executable, its plug-ins, and the libraries that it has loaded from outside
/// the system's own folders.
std::uint64_t program_hash();

}  // namespace semipic::matrix
