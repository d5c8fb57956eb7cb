// Work that one rank does for all.
#pragma once

#include <functional>

#include "lib/comm/communicator.hpp"

namespace semipic {

/// Collective. Runs `work` on rank 0, and throws its Error, if any, on every rank.
void on_rank_zero(const Communicator& communicator, const std::function<void()>& work);

}  // namespace semipic
