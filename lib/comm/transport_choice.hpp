// The transports that a case may name, and whether each can run here.
#pragma once

#include <string>
#include <vector>

#include "lib/core/choice.hpp"
#include "lib/exec/executor.hpp"

namespace semipic {

/// Gives each of the four transport keys a name other than `auto`, allocating nothing. Throws BadInput for
/// an unknown name, and Unsupported for one that cannot run on `backend` here.
ParallelChoice resolve_transports(ParallelChoice choice, Backend backend);

/// A line of `semipic list`.
struct TransportOffer {
  std::string name, summary;
  std::string reason;  ///< why it cannot run here; empty if it can
};

std::vector<TransportOffer> list_transports(const Machine& machine);

}  // namespace semipic
