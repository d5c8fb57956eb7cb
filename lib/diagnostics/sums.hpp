// Sums over the whole box that several diagnostics share. Every call is collective.
#pragma once

#include <vector>

#include "lib/comm/context.hpp"
#include "lib/diagnostics/particle_sums_kernels.hpp"

namespace semipic {

/// Adds up the ranks' `partial` results.
inline std::vector<double> sum_over_ranks(const Context& context, const Array<double>& partial) {
  std::vector<double> values = partial.download();
  context.communicator().sum(values);
  return values;
}

/// Averages over a species, weighted by |q|. They are zero for an empty one.
struct Spread {
  double weight = 0;  ///< the sum of |q|
  Real3 mean;
  Real3 mean_square;  ///< of the distance from the origin
};

Spread spread_of(const Context& context, const Particles& particles, int species, Attribute attribute,
                 Real3 origin = {});

Field b_with_ghosts(const Context& context, const Fields& fields);
/// The integral of E x B / (4 pi).
Real3 field_momentum(const Context& context, const Fields& fields);

}  // namespace semipic
