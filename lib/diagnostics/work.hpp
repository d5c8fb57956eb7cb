// The work of each component of E on each species, found from the very terms of the push.
#pragma once

#include "lib/comm/context.hpp"
#include "lib/data/state.hpp"
#include "lib/exec/kernels.hpp"

namespace semipic::detail {

/// Collective. Between the advance of the fields and the push: adds that push's work to Watch::work.
void add_work(const Context& context, State& state);

struct WorkKernels : KernelTable {
  /// The three sums of q (beta E) v, with v the mean velocity over the push.
  virtual void sum_work(const Particles& particles, int species, const Fields& fields, double* out) const = 0;
};

}  // namespace semipic::detail
