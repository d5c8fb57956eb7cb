#include "experiments/app/verify/gather.hpp"

#include <algorithm>

#include "lib/comm/typed_messages.hpp"
#include "lib/core/box.hpp"
#include "lib/maxwell/mesh.hpp"

namespace semipic::verify {

HostField gather_field(const Context& context, const Field& field, Int3 first, Int3 extent) {
  const HostField own = field.download();
  HostField box(extent, own.components);
  for_each_point(extent, [&](Int3 point) {
    if (!NodeBox{own.first, own.first + own.extent}.holds(first + point)) return;
    for (int i = 0; i < own.components; ++i) box(i, point) = own(i, first + point);
  });
  context.communicator().sum(std::span(box.values));
  return box;
}

HostField gather_field(const Context& context, const Field& field) {
  return gather_field(context, field, {}, context.problem().grid.points(field.location()));
}

std::pair<HostField, HostField> gather_current(const Context& context, const Moments& moments) {
  HostField current = gather_field(context, moments.current);
  HostField charge(current.extent, 1);
  for_each_point(current.extent, [&](Int3 node) { charge(0, node) = current(charge_plane, node); });
  return {std::move(current), std::move(charge)};
}

HostState gather_state(const Simulation& simulation) {
  const Context& context = simulation.context();
  const State& state = simulation.state();
  HostState whole{gather_field(context, state.fields.e), gather_field(context, state.fields.b), {}};
  const std::vector<ParticleRecord> own = state.particles.download();
  for (int rank = 0; rank < context.communicator().size(); ++rank) {
    const std::vector<ParticleRecord> part = broadcast_sequence(context.communicator(), own, rank);
    whole.particles.insert(whole.particles.end(), part.begin(), part.end());
  }
  std::ranges::sort(whole.particles, {}, &ParticleRecord::id);
  return whole;
}

Deviation worst_of_ranks(const Communicator& communicator, const Deviation& own) {
  const double error = communicator.max_of(own.error);
  const double rank = communicator.max_of(own.error == error ? communicator.rank() : 0);
  return {error, broadcast_sequence(communicator, own.where, static_cast<int>(rank))};
}

}  // namespace semipic::verify
