#include "experiments/app/verify/exchange_check.hpp"

#include <algorithm>
#include <numbers>

#include "experiments/app/verify/tolerance.hpp"
#include "lib/core/box.hpp"
#include "reference/inflow.hpp"
#include "reference/particles.hpp"
#include "reference/totals.hpp"

namespace semipic::verify {

ExchangeCheck::ExchangeCheck(const Problem& problem, const HostState& start)
    : problem_(problem), memory_(problem, start) {
  if (problem.exchanges_energy()) drive_.emplace(problem, memory_.initial, 0);
}

Records ExchangeCheck::newcomers() const {
  return problem_.injects() ? reference::newcomers(problem_, memory_.step, memory_.next_id) : Records{};
}

Records ExchangeCheck::split_off_newcomers(Records& particles) const {
  if (!problem_.injects()) return {};
  const auto first = std::ranges::lower_bound(particles, memory_.next_id, {}, &ParticleRecord::id);
  Records entered(first, particles.end());
  particles.erase(first, particles.end());
  return entered;
}

void ExchangeCheck::close_step(const HostState& before, const HostState& after, const HostField& e_theta,
                               const Records& removed, const Records& entered) {
  if (!drive_) return;
  ledger_ += reference::ledger_of(problem_, before, after, removed, entered) += drive_->booked(e_theta);
  const HostField source = drive_->source(), damped = reference::damped(problem_, e_theta);
  const double per_term = problem_.dt / (4 * std::numbers::pi);
  for (std::size_t i = 0; i < source.values.size(); ++i) {
    work_scale_ += per_term * problem_.grid.cell_volume() * std::abs(e_theta.values[i]) *
                   (std::abs(source.values[i]) + std::abs(damped.values[i]));
  }
  if (problem_.holds_charge()) {
    const Scales scales = scales_of(problem_, before);
    memory_.held.advance(problem_, drive_->current(e_theta), removed);
    charge_scale_ += largest_magnitude(scales.charge) +
                     per_term * scales.difference * (largest_magnitude(source) + largest_magnitude(damped));
  }
  if (problem_.outside.inflow) memory_.next_id += problem_.outside.inflow->ids_per_step;
  drive_.emplace(problem_, memory_.initial, ++memory_.step);
}

double ExchangeCheck::scale_of(int account) const {
  const bool is_work = account == Ledger::poynting || account == Ledger::antenna || account == Ledger::layer;
  return is_work ? work_scale_ : std::abs(ledger_.energy[account]);
}

bool is_on_the_brink(const Problem& problem, const ParticleRecord& particle, double cells) {
  const unsigned exits = problem.exits_of(problem.species[particle.species]);
  const auto is_lost = [&](const ParticleRecord& p) {
    return reference::lies_beyond(problem, p, exits) || reference::lies_in_absorber(problem, p);
  };
  bool changes = false;
  if (exits == 0 && !problem.has_absorber()) return changes;
  const bool lost = is_lost(particle);
  for_each_point({2, 2, 2}, [&](Int3 corner) {
    ParticleRecord moved = particle;
    moved.offset = moved.offset + cells * vec_cast<double>(2 * corner - Int3{1, 1, 1});
    changes |= is_lost(moved) != lost;
  });
  return changes;
}

}  // namespace semipic::verify
