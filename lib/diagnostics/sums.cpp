// A species' weight, mean and mean square.
#include "lib/diagnostics/sums.hpp"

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

}  // namespace semipic
