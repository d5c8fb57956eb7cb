// Small problems and states, built by hand.
#pragma once

#include <algorithm>
#include <cmath>
#include <map>
#include <string>

#include "lib/core/host_state.hpp"

namespace semipic::test {

/// `walls` has two letters for each axis: "--" for periodic, E for a PEC wall and M for a PMC wall.
inline Problem box(Int3 cells, const std::string& walls, Shape shape) {
  const std::map<char, Boundary> kinds{{'-', Boundary::periodic}, {'E', Boundary::pec}, {'M', Boundary::pmc}};
  Problem problem{.grid = {cells, {0.5 * cells.x, 0.25 * cells.y, 1.0 * cells.z}},
                  .dt = 0.25,
                  .shape = shape,
                  .species = {{"negative", -4}, {"positive", 4}}};
  for (int end = 0; end < 6; ++end) problem.grid.boundaries[end / 2][end % 2] = kinds.at(walls[end]);
  return problem;
}

inline HostState vacuum(const Grid& grid) {
  return {HostField(grid.nodes(), 3), HostField(grid.cells, 3), {}};
}

/// In cells.
inline Real3 position_of(const Problem& problem, const ParticleRecord& particle) {
  const double shift = cell_shift(problem.shape);
  return vec_cast<double>(particle.cell) + particle.offset - Real3{shift, shift, shift};
}

/// `position` is in cells. The sign of `charge` chooses one of the two species of `box`.
inline void add_particle(const Problem& problem, HostState& state, Real3 position, Real3 velocity,
                         double charge) {
  ParticleRecord particle{
      .species = charge < 0 ? 0 : 1, .velocity = velocity, .charge = charge, .id = state.particles.size()};
  for (int axis = 0; axis < 3; ++axis) {
    const int cells = particle_cells(problem.grid, problem.shape)[axis];
    double x = position[axis] + cell_shift(problem.shape);
    if (problem.grid.periodic(axis)) x = std::fmod(x + cells, cells);
    particle.cell[axis] = std::min(static_cast<int>(x), cells - 1);
    particle.offset[axis] = std::min(x - particle.cell[axis], std::nextafter(1.0, 0.0));
  }
  state.particles.push_back(particle);
}

/// Steps a simulation of either kind, and returns the largest relative change of its energy: infinite if a
/// solve fails or the energy is not a number.
template <class AnySimulation>
double energy_error(AnySimulation& simulation, int steps) {
  const double start = simulation.totals().energy_total();
  double worst = 0;
  for (int step = 0; step < steps; ++step) {
    const bool solved = simulation.step().outcome != SolveReport::Outcome::not_converged;
    const double change = std::abs(simulation.totals().energy_total() / start - 1);
    if (!solved || std::isnan(change)) return INFINITY;
    worst = std::max(worst, change);
  }
  return worst;
}

}  // namespace semipic::test
