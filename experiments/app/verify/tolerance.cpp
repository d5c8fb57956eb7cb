#include "experiments/app/verify/tolerance.hpp"

#include <algorithm>
#include <numbers>

#include "experiments/app/verify/deviation.hpp"
#include "lib/core/box.hpp"
#include "reference/drive.hpp"
#include "reference/particles.hpp"

namespace semipic::verify {
namespace {

/// Roundings that one term meets on its way, in the strategy and the reference together.
constexpr double roundings = 16;

double beta_of(const Problem& problem, int species) {
  return std::abs(problem.species[species].charge_to_mass) * problem.dt / 2;
}

HostField largest_nearby(const Grid& grid, const HostField& field) {
  HostField largest(field.extent, 1);
  for_each_point(field.extent, [&](Int3 node) {
    for_each_point({-1, -1, -1}, {2, 2, 2}, [&](Int3 step) {
      largest(0, node) = std::max(largest(0, node), field(0, reference::fold(grid, node + step).node));
    });
  });
  return largest;
}

/// An error in B_p, relative to the largest B, reaches alpha multiplied by this.
double gyration(const Problem& problem, const HostState& state) {
  const double b = largest_magnitude(reference::turning_field(problem, state)) +
                   largest_magnitude(reference::external_field(problem)) +
                   std::sqrt(dot(problem.b_external, problem.b_external));
  double beta = 0;
  for (int s = 0; s < std::ssize(problem.species); ++s) beta = std::max(beta, beta_of(problem, s));
  return 1 + beta * b;
}

/// The terms that the fullest cell adds to one entry. On a one-cell ring, all pairs of a support coincide.
double longest_sum(const Problem& problem, const HostState& state) {
  HostField count(particle_cells(problem.grid, problem.shape), 1);
  for (const ParticleRecord& particle : state.particles) ++count(0, particle.cell);
  double terms = largest_magnitude(count);
  for (int axis = 0; axis < 3; ++axis) {
    if (problem.grid.nodes()[axis] == 1) terms *= support_of(problem.shape) * support_of(problem.shape);
  }
  return terms;
}

double coarsest(std::initializer_list<Scalar> types) {
  return epsilon_of(std::count(types.begin(), types.end(), Scalar::f32) > 0 ? Scalar::f32 : Scalar::f64);
}

}  // namespace

Scales scales_of(const Problem& problem, const HostState& state) {
  const Grid& grid = problem.grid;
  HostField charge(grid.nodes(), 1);
  HostField current = charge;
  HostField mass = charge;
  for (const ParticleRecord& particle : state.particles) {
    for (const reference::Touch& touch : reference::support(problem, particle)) {
      const double density =
          std::abs(particle.charge) * touch.weight / reference::node_volume(grid, touch.node);
      charge(0, touch.node) += density;
      current(0, touch.node) += density * std::sqrt(dot(particle.velocity, particle.velocity));
      mass(0, touch.node) += density * beta_of(problem, particle.species);
    }
  }
  Scales scales{largest_nearby(grid, charge), largest_nearby(grid, current), largest_nearby(grid, mass)};
  const Real3 slopes{2 / grid.spacing().x, 2 / grid.spacing().y, 2 / grid.spacing().z};
  scales.difference = std::sqrt(dot(slopes, slopes));
  const double h = problem.theta * problem.dt;
  const double coupling = 4 * std::numbers::pi * h;
  scales.operator_norm = 1 + std::pow(h * scales.difference, 2) + coupling * largest_magnitude(mass);
  if (problem.damps_fields()) {
    HostField ones(grid.nodes(), 3);
    std::ranges::fill(ones.values, 1.0);
    scales.operator_norm += h * largest_magnitude(reference::damped(problem, ones));
  }
  scales.source = largest_magnitude(state.e) + h * scales.difference * largest_magnitude(state.b) +
                  coupling * largest_magnitude(current);
  return scales;
}

Scales scales_of(const Problem& problem, const HostState& state, const Plan& plan) {
  Scales scales = scales_of(problem, state);
  if (!plan.variant.repeatable || !is_gpu(plan.variant.backend) || !plan.deposit.moves) return scales;
  for (HostField* sums : {&scales.charge, &scales.current, &scales.mass}) {
    const double least = 0x1p-8 * largest_magnitude(*sums);
    for (double& sum : sums->values) sum = sum > 0 ? std::max(sum, least) : 0;
  }
  return scales;
}

Tolerances tolerances_of(const Problem& problem, const HostState& state, const Plan& plan) {
  const PrecisionRow types = row_of(plan.variant.precision);
  const double per_term = roundings * gyration(problem, state);
  // The roundings of a running sum add up like a random walk.
  const double per_sum = 2 * std::sqrt(longest_sum(problem, state));
  // The reference moves a particle in coordinates of the whole box.
  const Int3 cells = problem.grid.cells;
  const double reference_position = 4 * std::max({cells.x, cells.y, cells.z}) * epsilon_of(Scalar::f64);

  Tolerances tolerances;
  tolerances.moments = (per_term + per_sum) * coarsest({types.field, types.mass, types.mass_compute}) +
                       2 * plan.deposit.operand_epsilon;
  tolerances.fields = roundings * epsilon_of(types.field);
  tolerances.velocity = per_term * coarsest({types.velocity, types.field});
  tolerances.position = tolerances.velocity + 2 * epsilon_of(types.position) + reference_position;
  return tolerances;
}

}  // namespace semipic::verify
