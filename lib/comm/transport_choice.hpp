// The transports that a case may name, and whether each can run here.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "lib/comm/communicator.hpp"
#include "lib/comm/transport.hpp"
#include "lib/core/offer.hpp"

namespace semipic {

/// Gives each of the four transport keys a name other than `auto`, allocating nothing. Throws BadInput for
/// an unknown name, and Unsupported for one that cannot run on `backend` here.
ParallelChoice resolve_transports(ParallelChoice choice, Backend backend);

std::vector<Offer> list_transports(const Machine& machine);

struct Transports {
  std::shared_ptr<Transport> halos, particles, reductions;
};

/// Collective. `choice` is resolved. All are null on one rank without `self_exchange`.
Transports make_transports(const ParallelChoice& choice, Executor& exec, const Communicator& communicator);

}  // namespace semipic
