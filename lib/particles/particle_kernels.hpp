// The push and the deposit with one thread per particle, which need no order.
#pragma once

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

}  // namespace semipic
