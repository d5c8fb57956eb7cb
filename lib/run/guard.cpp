#include "lib/run/guard.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "lib/core/error.hpp"
#include "lib/run/solve_notes.hpp"

namespace semipic {
namespace {

// The automatic limit is meant to catch faults, not to grade accuracy, so these leave a wide margin.
constexpr double least_limit = 1e-11;
constexpr double greatest_limit = 0.1;
constexpr double roundings_at_start = 100;
constexpr double roundings_per_step = 10;

/// Positions do not count: the push and the deposit see the same rounded ones.
double rounding_of(const Plan& plan) {
  const PrecisionRow row = row_of(plan.variant.precision);
  return std::max(
      {epsilon_of(row.velocity), epsilon_of(row.field), epsilon_of(row.mass), plan.deposit.operand_epsilon});
}

/// 1 + c dt / dx: about how much larger the solve's right-hand side can be than the fields.
double stiffness_of(const Problem& problem) {
  double courant = 0;
  for (int axis = 0; axis < 3; ++axis) {
    const bool varies = problem.grid.nodes()[axis] > 1;
    if (varies) courant = std::max(courant, problem.dt / problem.grid.spacing()[axis]);
  }
  return 1 + courant;
}

}  // namespace

void check_solve(std::int64_t step, const SolveReport& report, const SolverChoice& solver) {
  if (report.outcome != SolveReport::Outcome::not_converged) return;
  if (!std::isfinite(report.residual)) {
    throw Failure(fmt::format("step {}: the field solve met a NaN or an infinity (residual {})", step,
                              report.residual));
  }
  throw Failure(fmt::format("step {}: {}", step, detail::describe_failure(report, solver)));
}

void check_finite(std::int64_t step, const Totals& totals, const Problem& problem) {
  const auto require = [step](double energy, const std::string& owner) {
    if (std::isfinite(energy)) return;
    throw Failure(fmt::format("step {}: a NaN or an infinity in the energy of {}", step, owner));
  };
  if (std::isfinite(totals.energy_total())) return;
  require(totals.energy_electric, "E");
  require(totals.energy_magnetic, "B");
  for (std::size_t s = 0; s < problem.species.size(); ++s)
    require(totals.energy_kinetic[s], problem.species[s].name);
  require(totals.energy_total(), "the whole box");
}

double relative_change(double energy, double initial_energy) {
  if (energy == initial_energy) return 0;
  return (energy - initial_energy) / std::abs(initial_energy != 0 ? initial_energy : energy);
}

double balance_error(const Totals& totals, double expected) {
  const double most = std::abs(expected) + totals.ledger.peak;
  return std::abs(totals.ledger.peak > 0 ? (totals.energy_balance() - expected) / most
                                         : relative_change(totals.energy_balance(), expected));
}

ConservationGuard::ConservationGuard(const Prepared& run, const Totals& start, double initial_energy)
    : user_limit_(run.setup.guards.energy_drift),
      initial_energy_(initial_energy),
      particles_(start.particles - start.ledger.particles),
      damped_(run.setup.problem.theta > 0.5 && !keeps_ledger(run.setup.problem, run.plan)),
      exact_(run.plan.choice.solver.exact_energy),
      rounding_(rounding_of(run.plan)),
      stiffness_(stiffness_of(run.setup.problem)),
      baseline_(start.energy_balance()),
      automatic_limit_(std::max(least_limit, roundings_at_start * rounding_)) {}

void ConservationGuard::allow_for(const SolveReport& report) {
  const double error = roundings_per_step * stiffness_ * std::max(rounding_, exact_ ? 0 : report.residual);
  automatic_limit_ = std::min(greatest_limit, automatic_limit_ + error);
}

void ConservationGuard::check(std::int64_t step, const Totals& totals) {
  if (const std::uint64_t expected = particles_ + totals.ledger.particles; totals.particles != expected) {
    throw Failure(fmt::format("step {}: the number of particles changed from {} to {}", step, expected,
                              totals.particles));
  }
  const double energy = totals.energy_balance();
  if (damped_) baseline_ = std::min(baseline_, energy);
  const double drift = balance_error(totals, user_limit_ ? initial_energy_ : baseline_);
  const double limit = user_limit_.value_or(automatic_limit_);
  if (drift <= limit) return;
  throw Failure(
      fmt::format("step {}: the energy drift {:.3g} is beyond the {}limit of {:.3g} (guards.energy_drift)",
                  step, drift, user_limit_ ? "" : "automatic ", limit));
}

}  // namespace semipic
