// Deposits one species' moments and completes them across ranks and walls.
#include "lib/diagnostics/species_moments.hpp"

namespace semipic {

Field species_moments(const Context& context, const State& state, int species) {
  Executor& exec = context.exec();
  const Problem& problem = context.problem();
  const auto& table = kernels<SpeciesMomentKernels>(exec);
  Field moments(exec, context.layout(), Location::node, Scalar::f64, moment_plane::count);
  if (context.repeatable()) {
    table.deposit_in_order(exec, state.particles, species, problem.grid.cell_volume(), moments);
  } else {
    table.deposit(exec, state.particles, species, problem.grid.cell_volume(), moments);
  }
  context.halo().sum(moments, Parity::even);
  table.remove_flow(exec, problem.species[species].charge_to_mass, moments);
  return moments;
}

}  // namespace semipic
