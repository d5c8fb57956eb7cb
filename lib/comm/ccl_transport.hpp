// The transports `nccl` and `rccl`. The library is opened at run time, so the program starts without it.
#pragma once

#include <memory>
#include <string>

#include "lib/comm/communicator.hpp"
#include "lib/comm/transport.hpp"

namespace semipic {

/// Why the collective library of a GPU backend cannot be loaded; empty if it can.
std::string ccl_missing(Backend backend);

/// Collective. It keeps no state between calls, so all exchanges may share one.
std::shared_ptr<Transport> make_ccl_transport(Executor& exec, const Communicator& communicator);

}  // namespace semipic
