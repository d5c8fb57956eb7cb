// What the tests of lib/comm share. Those tagged [ranks] also run under mpirun, and so use CHECK alone: a
// rank that left a test early would leave the others waiting.
#pragma once

#include <string>
#include <vector>

#include "lib/comm/context.hpp"
#include "lib/comm/mpi_session.hpp"
#include "lib/comm/transport_choice.hpp"
#include "tests/support/device.hpp"

namespace semipic::test {

inline const Communicator& world() {
  static const MpiSession session;
  return session.world();
}

struct Route {
  Backend backend;
  ParallelChoice parallel;
};

/// On the tested device. A GPU is tried with each transport that it offers to this many ranks.
inline std::vector<Route> routes() {
  const auto route = [](Backend backend, const std::string& transport, bool overlap, bool self_exchange) {
    return Route{backend, {.transport = transport, .overlap = overlap, .self_exchange = self_exchange}};
  };
  const bool alone = world().size() == 1;
  if (tested_backend() == Backend::cpu) {
    return {route(Backend::cpu, "mpi", false, false), route(Backend::cpu, "mpi", true, true)};
  }
  const Machine& machine = this_machine();
  std::vector<Route> routes{route(machine.gpu_backend, "mpi", false, false)};
  const int real_gpus = machine.gpu_name.starts_with("emulated") ? 0 : machine.gpus;
  for (const Offer& offer : list_transports(machine)) {
    const bool enough_gpus = offer.name.starts_with("mpi") || world().node_size() <= real_gpus;
    if (offer.reason.empty() && enough_gpus)
      routes.push_back(route(machine.gpu_backend, offer.name, true, alone));
  }
  return routes;
}

inline Problem problem_of(Int3 cells, Shape shape,
                          const std::array<std::array<Boundary, 2>, 3>& boundaries = {}) {
  Problem problem;
  problem.grid.cells = cells;
  problem.grid.boundaries = boundaries;
  problem.shape = shape;
  return problem;
}

}  // namespace semipic::test
