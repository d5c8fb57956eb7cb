// The charge that particles leave behind in an absorber or on a wall, which Gauss's law goes on counting.
#pragma once

#include "lib/comm/context.hpp"
#include "lib/data/record_order.hpp"
#include "lib/data/state.hpp"
#include "lib/exec/kernels.hpp"

namespace semipic::detail {

class StoppedCharge {
 public:
  explicit StoppedCharge(const Context& context);

  /// Collective, after Particles::count_removed and before the migration begins. Takes Fields::held_charge
  /// through the step.
  void collect(State& state);

 private:
  void deposit(const BinGrid& grid, RecordSpan records);

  const Context& context_;
  Array<ParticleRecord> stopped_;
  RecordOrder order_;
  Field fresh_, spare_;
};

struct StoppedChargeKernels : KernelTable {
  /// Writes a record for each removed particle of the outbox, in any order: half of its charge, relocated to
  /// where its current ended. One that left through an open face stays removed. `counter` is zero.
  virtual void trace(const Problem& problem, const Particles& particles, Slot* counter,
                     ParticleRecord* records) const = 0;
  /// Adds those in this rank's box to the centres, ghosts included.
  virtual void deposit(Executor& exec, const BinGrid& grid, double volume, RecordSpan records, bool in_order,
                       Field& charge) const = 0;
};

/// Passes of the filter over a charge on the centres. The two fields may be exchanged.
void smooth_centres(const Context& context, int passes, Field& charge, Field& spare);

}  // namespace semipic::detail
