// Finds the records that must travel among the many that stay, and groups them by rank, on the device.
#pragma once

#include "lib/comm/split.hpp"
#include "lib/data/particle_views.hpp"
#include "lib/exec/kernels.hpp"

namespace semipic {

struct MigrantLists {
  RecordSpan records;
  Split split;
  /// Global particle cells [staying_first, staying_end) hold the records that do not travel.
  Int3 staying_first, staying_end;
  Slot* picked;   ///< the numbers of those that do
  Slot* tallies;  ///< one for each rank, then the total
};

struct MigrationKernels : KernelTable {
  /// Fills `picked`, and counts into `tallies`, which start as zeros.
  virtual void pick(Executor& exec, const MigrantLists& lists) const = 0;
  /// Copies the `count` picked records to `packed`, each rank's from the place that its tally now holds. On
  /// the CPU they keep their order.
  virtual void pack(Executor& exec, const MigrantLists& lists, Slot count, ParticleRecord* packed) const = 0;
  /// Exchanges the `count` picked records with those of `packed`, in the order of `picked`.
  virtual void swap(Executor& exec, const MigrantLists& lists, Slot count, ParticleRecord* packed) const = 0;
};

}  // namespace semipic
