#include "reference/reference.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "reference/inflow.hpp"
#include "reference/maxwell.hpp"
#include "reference/operators.hpp"
#include "reference/particles.hpp"
#include "reference/totals.hpp"

namespace semipic::reference {

OpenMemory::OpenMemory(const Problem& problem, const HostState& start) {
  if (problem.damps_fields())
    initial = {pinned(problem.grid, start.e), average_to_nodes(problem.grid, start.b), {}};
  for (const ParticleRecord& particle : start.particles) next_id = std::max(next_id, particle.id + 1);
}

Simulation::Simulation(Problem problem, HostState state, SolverChoice solver)
    : problem_(std::move(problem)),
      solver_(std::move(solver)),
      state_{pinned(problem_.grid, std::move(state.e)), std::move(state.b), std::move(state.particles)},
      moments_(deposit(problem_, state_)),
      previous_charge_(moments_.charge),
      open_(problem_, state_) {
  if (problem_.scheme.displaces()) gauss_.background = background_of(problem_, state_);
}

HostField Simulation::next_displacement() {
  if (!problem_.scheme.displaces()) return {};
  const HostField earlier =
      std::exchange(gauss_.earlier, centre_charge(problem_, state_.particles, gauss_.background));
  return earlier.values.empty() ? HostField{}
                                : displacement(problem_, state_, earlier, gauss_.earlier, open_.held.now);
}

SolveReport Simulation::step() {
  std::optional<Drive> drive;
  if (problem_.exchanges_energy()) drive.emplace(problem_, open_.initial, open_.step);
  const auto [e_theta, report] =
      solve_field(problem_, state_, moments_, solver_, drive ? drive->source() : HostField{});
  if (report.outcome == SolveReport::Outcome::not_converged) return report;

  if (!work_.empty()) add_work(problem_, state_, smoothed(problem_, e_theta), work_);
  const HostState before{state_.e, state_.b, {}};
  const HostField e_start = problem_.scheme.relativistic ? smoothed(problem_, state_.e) : HostField{};
  const std::vector<ParticleRecord> absorbed =
      push(problem_, state_.particles, smoothed(problem_, e_theta), turning_field(problem_, state_),
           next_displacement(), e_start);
  advance_fields(problem_, e_theta, state_);
  if (drive) exchange(before, *drive, e_theta, absorbed);
  ++open_.step;

  previous_charge_ = moments_.charge;
  moments_ = deposit(problem_, state_);
  return report;
}

void Simulation::exchange(const HostState& before, const Drive& drive, const HostField& e_theta,
                          const std::vector<ParticleRecord>& removed) {
  std::vector<ParticleRecord> entered;
  if (problem_.injects()) {
    entered = newcomers(problem_, open_.step, open_.next_id);
    open_.next_id += problem_.outside.inflow.value().ids_per_step;
  }
  state_.particles.insert(state_.particles.end(), entered.begin(), entered.end());
  ledger_ += ledger_of(problem_, before, state_, removed, entered) += drive.booked(e_theta);
  if (problem_.holds_charge()) open_.held.advance(problem_, drive.current(e_theta), removed);
}

Totals Simulation::totals() const {
  Totals totals = totals_of(problem_, state_, previous_charge_, moments_.charge, open_.held.now);
  totals.ledger = ledger_;
  return totals;
}

}  // namespace semipic::reference
