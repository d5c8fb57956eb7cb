#include "lib/particles/injector.hpp"

#include <algorithm>
#include <stdexcept>

#include "lib/core/box.hpp"

namespace semipic::detail {
namespace {

const Inflow& inflow_in(const Problem& problem) {
  if (!problem.outside.inflow)
    throw std::logic_error("a problem that injects needs outside.inflow = inflow_of(case)");
  return *problem.outside.inflow;
}

double classical_flux(const Feed& feed, const FacePlasma& plasma) {
  const double drift = (1 - 2 * feed.side) * plasma.drift[feed.axis],
               thermal = plasma.thermal_speed[feed.axis];
  return thermal > 0 ? thermal * flux_beyond(drift / thermal, -drift / thermal) : drift;
}

void add_gates(const Context& context, const Feed& feed, std::vector<Gate>& gates,
               std::vector<Slot>& gate_of) {
  constexpr double never = 1e-18;
  const Problem& problem = context.problem();
  const Layout& layout = context.layout();
  if ((feed.side == 0 ? layout.low : layout.high)[feed.axis] != Edge::open) return;
  Int3 first = layout.first, count = layout.cells, face = problem.grid.cells;
  first[feed.axis] += feed.side * (count[feed.axis] - 1);
  count[feed.axis] = face[feed.axis] = 1;
  const std::vector<FacePlasma> plasma = inflow_in(problem).plasma(feed, first, count);
  JuttnerFlux hot;
  const FacePlasma* known = nullptr;  // what `hot` was worked out for
  for (int n = 0; n < std::ssize(plasma); ++n) {
    if (plasma[n].charge == 0) continue;
    const bool relativistic = problem.scheme.relativistic && !feed.by_trial;
    const double pace = feed.by_trial ? feed.pace(plasma[n]) : 0;
    if (relativistic && (known == nullptr || known->drift != plasma[n].drift ||
                         known->thermal_speed != plasma[n].thermal_speed))
      hot = {*(known = &plasma[n]), feed.axis, feed.side};
    const double per_step = feed.per_cell * cells_per_speed(problem)[feed.axis] *
                            (feed.by_trial  ? pace
                             : relativistic ? hot.flux
                                            : classical_flux(feed, plasma[n]));
    if (per_step < never) continue;
    const Int3 cell = first + point_at(n, count);
    Int3 place = cell;
    place[feed.axis] = 0;
    const std::uint64_t number = (static_cast<std::uint64_t>(place.z) * face.y + place.y) * face.x + place.x;
    gates.push_back({plasma[n], cell, feed.species, feed.axis, feed.side, per_step,
                     feed.first_number + number * feed.room, static_cast<Slot>(gate_of.size()), hot,
                     static_cast<int>(&feed - inflow_in(problem).feeds.data()), pace});
    gate_of.insert(gate_of.end(), std::min(static_cast<int>(per_step) + 1, feed.room),
                   static_cast<Slot>(gates.size() - 1));
  }
}

}  // namespace

Injector::Injector(const Context& context, const BinGrid& grid)
    : context_(context), box_(grid.box), seed_(inflow_in(context.problem()).seed) {
  std::vector<Gate> gates;
  std::vector<Slot> gate_of;
  for (const Feed& feed : inflow_in(context.problem()).feeds) add_gates(context, feed, gates, gate_of);
  gates_ = {context.exec(), gates};
  gate_of_ = {context.exec(), gate_of};
  const std::vector<Feed>& feeds = inflow_in(context.problem()).feeds;
  if (std::ranges::none_of(feeds, &Feed::by_trial)) return;
  std::vector<TrialFeed> trials;
  for (const Feed& feed : feeds) {
    TrialFeed& trial = trials.emplace_back(TrialFeed{feed.kappa, {}});
    for (int axis = 0; axis < 3; ++axis) {
      const auto& code = code_.emplace_back(context.exec(), feed.velocity[axis].code);
      trial.velocity[axis] = {code.data(), static_cast<int>(code.size())};
    }
  }
  trials_ = {context.exec(), trials};
}

void Injector::make(std::int64_t step, std::uint64_t first_id, ParticleRecord* records) const {
  const Injection injection{gates_.data(),
                            gate_of_.data(),
                            box_,
                            cells_per_speed(context_.problem()),
                            seed_,
                            first_id,
                            step,
                            trials_.data(),
                            context_.problem().grid.spacing()};
  kernels<InjectorKernels>(context_.exec()).make(context_.exec(), injection, room(), records);
}

}  // namespace semipic::detail
