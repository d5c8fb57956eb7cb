// The transports that a case may name, and whether each can run here. NCCL and RCCL are opened at run time,
// so the program starts without them.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "lib/comm/communicator.hpp"
#include "lib/comm/transport.hpp"
#include "lib/core/offer.hpp"

namespace semipic {

/// With `staged`, a GPU's data passes through pinned host memory; otherwise MPI gets its addresses.
std::shared_ptr<Transport> make_mpi_transport(Executor& exec, const Communicator& communicator, Tag tag,
                                              bool staged);

/// Whether the MPI library says that it accepts this backend's device memory.
bool mpi_is_device_aware(Backend backend);

/// Why the collective library of a GPU backend cannot be loaded; empty if it can.
std::string ccl_missing(Backend backend);

/// Collective. It keeps no state between calls, so all exchanges may share one.
std::shared_ptr<Transport> make_ccl_transport(Executor& exec, const Communicator& communicator);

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
