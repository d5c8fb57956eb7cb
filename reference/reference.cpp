#include "reference/reference.hpp"

#include <utility>

#include "reference/gauss.hpp"
#include "reference/maxwell.hpp"
#include "reference/operators.hpp"
#include "reference/particles.hpp"
#include "reference/totals.hpp"

namespace semipic::reference {

Simulation::Simulation(Problem problem, HostState state, SolverChoice solver)
    : problem_(std::move(problem)),
      solver_(std::move(solver)),
      state_{pinned(problem_.grid, std::move(state.e)), std::move(state.b), std::move(state.particles)},
      moments_(deposit(problem_, state_)),
      previous_charge_(moments_.charge) {
  if (problem_.scheme.displaces()) gauss_.background = background_of(problem_, state_);
}

HostField Simulation::next_displacement() {
  if (!problem_.scheme.displaces()) return {};
  const HostField earlier =
      std::exchange(gauss_.earlier, centre_charge(problem_, state_.particles, gauss_.background));
  return earlier.values.empty() ? HostField{} : displacement(problem_, state_, earlier, gauss_.earlier);
}

SolveReport Simulation::step() {
  const auto [e_theta, report] = solve_field(problem_, state_, moments_, solver_);
  if (report.outcome == SolveReport::Outcome::not_converged) return report;

  const HostState before{state_.e, state_.b, {}};
  const std::vector<ParticleRecord> absorbed = push(problem_, state_.particles, smoothed(problem_, e_theta),
                                                    turning_field(problem_, state_), next_displacement());
  advance_fields(problem_, e_theta, state_);
  if (problem_.has_exits()) ledger_ += ledger_of(problem_, before, state_, absorbed);

  previous_charge_ = moments_.charge;
  moments_ = deposit(problem_, state_);
  return report;
}

Totals Simulation::totals() const {
  Totals totals = totals_of(problem_, state_, previous_charge_, moments_.charge);
  totals.ledger = ledger_;
  return totals;
}

}  // namespace semipic::reference
