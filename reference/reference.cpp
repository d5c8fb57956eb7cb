#include "reference/reference.hpp"

#include <cmath>
#include <numbers>
#include <utility>

#include "reference/maxwell.hpp"
#include "reference/operators.hpp"
#include "reference/particles.hpp"

namespace semipic::reference {
namespace {

using std::numbers::pi;

/// Kahan's sum, so that the round-off of a total does not grow with the number of particles.
class Sum {
 public:
  void add(double term) {
    const double corrected = term - excess_;
    const double next = value_ + corrected;
    excess_ = (next - value_) - corrected;
    value_ = next;
  }
  double value() const { return value_; }

 private:
  double value_ = 0;
  double excess_ = 0;
};

template <class Volume>
double field_energy(const HostField& field, const Volume& volume_at) {
  Sum energy;
  for_each_point(field.extent, [&](Int3 point) {
    energy.add(volume_at(point) * dot(vector_at(field, point), vector_at(field, point)) / (8 * pi));
  });
  return energy.value();
}

double kinetic_energy(const Problem& problem, const std::vector<ParticleRecord>& particles, int species) {
  Sum energy;
  for (const ParticleRecord& p : particles) {
    if (p.species != species) continue;
    energy.add(p.charge / problem.species[species].charge_to_mass * dot(p.velocity, p.velocity) / 2);
  }
  return energy.value();
}

double gauss_residual(const Problem& problem, const HostField& e, const HostField& charge_before,
                      const HostField& charge_after) {
  HostField residual = divergence(problem.grid, e);
  for (const HostField* charge : {&charge_before, &charge_after}) {
    add_scaled(residual, -4 * pi / 2, average_to_cells(problem.grid, smoothed(problem, *charge)));
  }
  Sum squares;
  for (const double value : residual.values) squares.add(value * value);
  return std::sqrt(squares.value() / static_cast<double>(residual.values.size()));
}

}  // namespace

Simulation::Simulation(Problem problem, HostState state, SolverChoice solver)
    : problem_(std::move(problem)),
      solver_(std::move(solver)),
      state_{pinned(problem_.grid, std::move(state.e)), std::move(state.b), std::move(state.particles)},
      moments_(deposit(problem_, state_)),
      previous_charge_(moments_.charge) {}

SolveReport Simulation::step() {
  const auto [e_theta, report] = solve_field(problem_, state_, moments_, solver_);
  if (report.outcome == SolveReport::Outcome::not_converged) return report;

  push(problem_, state_.particles, smoothed(problem_, e_theta), state_.b);
  const double theta = problem_.theta;
  for (std::size_t i = 0; i < e_theta.values.size(); ++i) {
    state_.e.values[i] = (e_theta.values[i] - (1 - theta) * state_.e.values[i]) / theta;
  }
  add_scaled(state_.b, -problem_.dt, curl(problem_.grid, e_theta));

  previous_charge_ = moments_.charge;
  moments_ = deposit(problem_, state_);
  return report;
}

Totals Simulation::totals() const {
  const Grid& grid = problem_.grid;
  Totals totals;
  totals.energy_electric = field_energy(state_.e, [&](Int3 node) { return node_volume(grid, node); });
  totals.energy_magnetic = field_energy(state_.b, [&](Int3 /*cell*/) { return grid.cell_volume(); });
  for (int species = 0; species < std::ssize(problem_.species); ++species) {
    totals.energy_kinetic.push_back(kinetic_energy(problem_, state_.particles, species));
  }
  totals.particles = state_.particles.size();
  totals.gauss_residual = gauss_residual(problem_, state_.e, previous_charge_, moments_.charge);
  return totals;
}

}  // namespace semipic::reference
