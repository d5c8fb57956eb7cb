// Keeps apart the MPI messages that may be in flight together.
#pragma once

namespace semipic {

enum class Tag { host, halo, particles, failure };

}  // namespace semipic
