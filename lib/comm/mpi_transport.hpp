// The transports `mpi` and `mpi-device`.
#pragma once

#include <memory>

#include "lib/comm/communicator.hpp"
#include "lib/comm/tag.hpp"
#include "lib/comm/transport.hpp"

namespace semipic {

/// With `staged`, a GPU's data passes through pinned host memory; otherwise MPI gets its addresses.
std::shared_ptr<Transport> make_mpi_transport(Executor& exec, const Communicator& communicator, Tag tag,
                                              bool staged);

/// Whether the MPI library says that it accepts this backend's device memory.
bool mpi_is_device_aware(Backend backend);

}  // namespace semipic
