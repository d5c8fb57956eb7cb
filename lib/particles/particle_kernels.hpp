// The kernels that need no order: the push of a list, the deposit by atomic additions, and the totals.
#pragma once

#include "lib/data/particles.hpp"
#include "lib/data/state.hpp"
#include "lib/exec/kernels.hpp"
#include "lib/particles/outbox.hpp"

namespace semipic {

struct ListPush : KernelTable {
  /// One pass of `fill_outbox` over Storage::list.
  virtual void push(const Problem& problem, Particles& particles, const Fields& fields, OutboxView outbox,
                    bool first_pass) const = 0;
};

struct Scatter : KernelTable {
  /// Deposit::add by atomic additions to the global arrays.
  virtual void add(const Problem& problem, const Particles& particles, const Selection& selection,
                   const Field& b_node, Moments& moments) const = 0;
};

/// One pass sums this many species.
inline constexpr int species_per_pass = 4;
/// Each pass yields the sum of q v^2 for each of its species, and then a count. The counts add up to the
/// number of particles.
inline constexpr int sums_per_pass = species_per_pass + 1;

struct KineticKernels : KernelTable {
  virtual void sum_species(Particles& particles, int first_species, double* sums) const = 0;
};

}  // namespace semipic
