#include "reference/totals.hpp"

#include <cmath>
#include <numbers>

#include "reference/gauss.hpp"
#include "reference/operators.hpp"
#include "reference/relativity.hpp"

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
    const double per_mass =
        problem.scheme.relativistic ? kinetic(p.velocity) : dot(p.velocity, p.velocity) / 2;
    energy.add(p.charge / problem.species[species].charge_to_mass * per_mass);
  }
  return energy.value();
}

double gauss_residual(const Problem& problem, const HostField& e, const HostField& charge_before,
                      const HostField& charge_after, const HostField& held) {
  HostField charge(problem.grid.cells, 1);
  for (const HostField* half : {&charge_before, &charge_after})
    add_scaled(charge, 0.5, average_to_cells(problem.grid, smoothed(problem, *half)));
  const HostField residual = gauss_error(problem.grid, e, charge, held);
  Sum squares;
  for (const double value : residual.values) squares.add(value * value);
  return std::sqrt(squares.value() / static_cast<double>(residual.values.size()));
}

}  // namespace

Totals totals_of(const Problem& problem, const HostState& state, const HostField& charge_before,
                 const HostField& charge_after, const HostField& held) {
  const Grid& grid = problem.grid;
  Totals totals;
  totals.energy_electric = field_energy(state.e, [&](Int3 node) { return node_volume(grid, node); });
  totals.energy_magnetic = field_energy(state.b, [&](Int3 /*cell*/) { return grid.cell_volume(); });
  for (int species = 0; species < std::ssize(problem.species); ++species) {
    totals.energy_kinetic.push_back(kinetic_energy(problem, state.particles, species));
  }
  totals.particles = state.particles.size();
  totals.gauss_residual = gauss_residual(problem, state.e, charge_before, charge_after, held);
  return totals;
}

Ledger ledger_of(const Problem& problem, const HostState& before, const HostState& after,
                 const std::vector<ParticleRecord>& absorbed, const std::vector<ParticleRecord>& injected) {
  Ledger ledger{.particles = std::ssize(injected) - std::ssize(absorbed)};
  for (int species = 0; species < std::ssize(problem.species); ++species) {
    ledger.energy[Ledger::escaped] -= kinetic_energy(problem, absorbed, species);
    ledger.energy[Ledger::injected] += kinetic_energy(problem, injected, species);
  }
  HostField e = after.e;
  HostField b = after.b;
  add_scaled(e, -1, before.e);
  add_scaled(b, -1, before.b);
  const Grid& grid = problem.grid;
  ledger.energy[Ledger::theta] -=
      (2 * problem.theta - 1) * (field_energy(e, [&](Int3 node) { return node_volume(grid, node); }) +
                                 field_energy(b, [&](Int3 /*cell*/) { return grid.cell_volume(); }));
  return ledger;
}

}  // namespace semipic::reference
