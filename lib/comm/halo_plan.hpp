// One halo exchange, worked out once: what to pack, whom to send it to, and what each target is made of.
#pragma once

#include "lib/comm/axis_links.hpp"
#include "lib/comm/halo_kernels.hpp"

namespace semipic {

/// The buffer holds the outgoing shares, then what a sum keeps for its own walls, then the incoming shares.
struct HaloPlan {
  struct Share {
    int rank;
    std::size_t sites;
  };

  HaloLists lists;
  std::vector<Share> outgoing, incoming;
  std::size_t buffer_sites = 0;
};

/// Needs no communication: both ends of a message derive its order from the same links.
HaloPlan plan_halo(Executor& exec, const Domain& domain, HaloTask task);

}  // namespace semipic
