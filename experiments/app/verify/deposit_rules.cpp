#include "experiments/app/verify/deposit_rules.hpp"

#include <algorithm>
#include <set>

#include "experiments/app/verify/gather.hpp"
#include "experiments/app/verify/mass_deviation.hpp"
#include "lib/comm/typed_messages.hpp"
#include "reference/moments.hpp"

namespace semipic::verify {
namespace {

struct Part {
  const char* name;
  Selection selection;
  std::vector<Slot> slots;
};

/// Passes over none, a third, two thirds or all of each bin. `skip` must outlive the part.
Part ends_of_bins(const Particles& particles, Array<Slot>& skip) {
  const std::size_t bins = particles.size > 0 ? particles.grid().bin_count() : 0;
  const std::vector<Slot> begin = particles.begin.download(0, bins),
                          count = particles.count.download(0, bins);
  Part part{"with Selection::skip", particles.all(), {}};
  std::vector<Slot> skipped(bins);
  for (std::size_t bin = 0, filled = 0; bin < bins; ++bin) {
    if (count[bin] > 0) skipped[bin] = static_cast<Slot>(count[bin] * (++filled % 4) / 3);
    for (Slot rank = skipped[bin]; rank < count[bin]; ++rank) part.slots.push_back(begin[bin] + rank);
  }
  skip = Array<Slot>(particles.exec(), bins);
  skip.upload(skipped);
  part.selection.skip = skip.data();
  return part;
}

Part from_slot(const char* name, const Selection& selection, Slot first, Slot end) {
  Part part{name, selection, {}};
  for (Slot slot = first; slot < end; ++slot) part.slots.push_back(slot);
  return part;
}

/// Those that a step can give this deposit. One that `moves` a list is always given the whole of it.
std::vector<Part> parts_for(const Plan& plan, const Particles& particles, Array<Slot>& skip) {
  if (plan.deposit.moves) return {from_slot("for every particle", particles.all(), 0, particles.size)};
  std::vector<Part> parts;
  if (plan.sort.gives == Order::binned) parts.push_back(ends_of_bins(particles, skip));
  if (plan.deposit.needs == Order::unordered && particles.storage() == Storage::list) {
    Selection tail = particles.all();
    tail.begin = nullptr;
    tail.tail_begin = particles.size / 3;
    parts.push_back(from_slot("for a tail", tail, tail.tail_begin, tail.tail_end));
  }
  return parts;
}

/// The particles that any rank has in the part, each with `times` its charge.
HostState state_of(const Part& part, int times, const Simulation& simulation, HostState state) {
  const Particles& particles = simulation.state().particles;
  const Communicator& ranks = simulation.context().communicator();
  const std::vector<std::uint64_t> by_slot =
      particles.id.download(0, part.slots.empty() ? 0 : std::ranges::max(part.slots) + 1);
  std::vector<std::uint64_t> own(part.slots.size());
  std::ranges::transform(part.slots, own.begin(), [&](Slot slot) { return by_slot[slot]; });
  std::set<std::uint64_t> ids;
  for (int rank = 0; rank < ranks.size(); ++rank)
    std::ranges::copy(broadcast_sequence(ranks, own, rank), std::inserter(ids, ids.end()));
  std::erase_if(state.particles, [&](const ParticleRecord& p) { return !ids.contains(p.id); });
  for (ParticleRecord& p : state.particles) p.charge *= times;
  return state;
}

Deviation deviation_after(int calls, const Part& part, const Simulation& simulation, const HostState& state,
                          const Scales& scales) {
  const Context& context = simulation.context();
  const Problem& problem = context.problem();
  const Variant& variant = simulation.plan().variant;
  const State& stored = simulation.state();
  Moments moments(context.exec(), context.layout(), problem.shape, variant.precision, variant.quantities);
  moments.current.zero();
  moments.mass.zero();
  const std::unique_ptr<Deposit> deposit = simulation.plan().deposit.make(context);
  for (int call = 0; call < calls && stored.particles.size > 0; ++call)
    deposit->add(context, stored.particles, part.selection, stored.fields.b_node, moments);
  context.halo().sum_moments(moments);

  const HostState chosen = state_of(part, calls, simulation, state);
  std::vector<Deviation> found;
  if (variant.quantities == Quantities::scalar_mass) {
    found = {mass_deviation(problem, moments.mass, reference::scalar_mass(problem, chosen.particles),
                            scales.charge)};
  } else {
    const reference::Moments expected = reference::deposit(problem, chosen);
    found = {mass_deviation(problem, moments.mass, expected.mass, scales.mass)};
    if (variant.quantities == Quantities::all) {
      const auto [current, charge] = gather_current(context, moments);
      found.push_back(field_deviation("J", current, expected.current, scales.current));
      found.push_back(field_deviation("rho", charge, expected.charge, scales.charge));
    }
  }
  Deviation worst = worst_of_ranks(context.communicator(), std::ranges::max(found, {}, &Deviation::error));
  worst.error /= calls;
  worst.where = std::string(calls == 1 ? "after Deposit::add " : "after two calls of Deposit::add ") +
                part.name + ", " + worst.where;
  return worst;
}

}  // namespace

DepositDeviations deposit_rule_deviations(const Simulation& simulation, const HostState& state,
                                          const Scales& scales) {
  DepositDeviations worst;
  Array<Slot> skip;
  for (const Part& part : parts_for(simulation.plan(), simulation.state().particles, skip)) {
    const auto note = [&](Deviation& known, int calls) {
      known = std::ranges::max(known, deviation_after(calls, part, simulation, state, scales), {},
                               &Deviation::error);
    };
    note(worst.selection, 1);
    note(worst.second_call, 2);
  }
  return worst;
}

}  // namespace semipic::verify
