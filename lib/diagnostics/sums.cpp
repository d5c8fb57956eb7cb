// A species' weight, mean and mean square, and the momentum of the field.
#include "lib/diagnostics/sums.hpp"

#include <numbers>

#include "lib/diagnostics/field_sums_kernels.hpp"

namespace semipic {

Spread spread_of(const Context& context, const Particles& particles, int species, Attribute attribute,
                 Real3 origin) {
  Executor& exec = context.exec();
  const Array<double> partial(exec, spread_term::count);
  kernels<ParticleSumKernels>(exec).spread(exec, particles, species, context.problem().grid.spacing(),
                                           attribute, origin, partial.data());
  const std::vector<double> sums = sum_over_ranks(context, partial);
  Spread spread{sums[spread_term::weight]};
  if (spread.weight == 0) return spread;
  for (int axis = 0; axis < 3; ++axis) {
    spread.mean[axis] = origin[axis] + sums[spread_term::first + axis] / spread.weight;
    spread.mean_square[axis] = sums[spread_term::second + axis] / spread.weight;
  }
  return spread;
}

Field b_with_ghosts(const Context& context, const Fields& fields) {
  Executor& exec = context.exec();
  Field b(exec, context.layout(), Location::cell, fields.b.scalar(), 3);
  exec.copy(b.bytes().data(), fields.b.bytes().data(), b.bytes().size());
  context.halo().copy(b, Parity::magnetic);
  return b;
}

Real3 field_momentum(const Context& context, const Fields& fields) {
  Executor& exec = context.exec();
  const Field b = b_with_ghosts(context, fields);
  const Array<double> partial(exec, 3);
  kernels<FieldSumKernels>(exec).cross_products(exec, fields.e, b, partial.data());
  const std::vector<double> sums = sum_over_ranks(context, partial);
  return context.problem().grid.cell_volume() / (4 * std::numbers::pi) * Real3{sums[0], sums[1], sums[2]};
}

}  // namespace semipic
