#include "experiments/verify/gather.hpp"

#include <algorithm>
#include <array>

#include "reference/mesh.hpp"

namespace semipic::verify {
namespace {

/// `root`'s string or vector, on every rank.
template <class Sequence>
Sequence broadcast(const Communicator& communicator, Sequence values, int root) {
  std::array size{values.size()};
  communicator.broadcast(std::as_writable_bytes(std::span(size)), root);
  values.resize(size[0]);
  communicator.broadcast(std::as_writable_bytes(std::span(values)), root);
  return values;
}

}  // namespace

HostField gather_field(const Context& context, const Field& field) {
  const Grid& grid = context.problem().grid;
  const HostField own = field.download();
  HostField whole(field.location() == Location::node ? grid.nodes() : grid.cells, own.components);
  reference::for_each_point(own.first, own.first + own.extent, [&](Int3 point) {
    for (int i = 0; i < own.components; ++i) whole(i, point) = own(i, point);
  });
  context.communicator().sum(std::span(whole.values));
  return whole;
}

HostState gather_state(const Simulation& simulation) {
  const Context& context = simulation.context();
  const State& state = simulation.state();
  HostState whole{gather_field(context, state.fields.e), gather_field(context, state.fields.b), {}};
  const std::vector<ParticleRecord> own = state.particles.download();
  for (int rank = 0; rank < context.communicator().size(); ++rank) {
    const std::vector<ParticleRecord> part = broadcast(context.communicator(), own, rank);
    whole.particles.insert(whole.particles.end(), part.begin(), part.end());
  }
  std::ranges::sort(whole.particles, {}, &ParticleRecord::id);
  return whole;
}

Deviation worst_of_ranks(const Communicator& communicator, const Deviation& own) {
  std::array error{own.error};
  communicator.max(error);
  std::array rank{own.error == error[0] ? static_cast<double>(communicator.rank()) : 0.0};
  communicator.max(rank);
  return {error[0], broadcast(communicator, own.where, static_cast<int>(rank[0]))};
}

}  // namespace semipic::verify
