// Kernels that reorder Storage::list.
#pragma once

#include "lib/data/particles.hpp"
#include "lib/exec/kernels.hpp"

namespace semipic {

struct ListKernels : KernelTable {
  /// Turns each particle's rank in its bin into its new slot.
  virtual void add_bin_starts(const Particles& particles, Slot* ranks) const = 0;
  /// 1 for each slot that still holds a particle, else 0.
  virtual void mark_residents(const Particles& particles, Slot* marks) const = 0;
  /// Gives the slots that no longer hold a particle the destination `no_bin`.
  virtual void drop_leavers(const Particles& particles, Slot* destinations) const = 0;
  /// to[destinations[i]] = from[i], unless the destination is `no_bin`.
  virtual void scatter(Executor& exec, void* to, const void* from, std::size_t width,
                       const Slot* destinations, std::size_t size) const = 0;
  /// Writes the keys of the binned particles from `begin` and `count`.
  virtual void fill_keys(Particles& particles) const = 0;
};

}  // namespace semipic
