// The kernels behind a store's gains and losses of particles.
#pragma once

#include "lib/data/particles.hpp"
#include "lib/exec/kernels.hpp"

namespace semipic::detail {

struct FoundParticle {
  ParticleRecord record;
  Slot slot = 0;
  Bin bin = no_bin;
};

/// Of some records.
enum class Counted { removed, kept, local };

struct TurnoverKernels : KernelTable {
  /// The count and the sum of q v^2, as stored, of one species' records.
  virtual void tally(const Particles& particles, RecordSpan records, int species, Counted counted,
                     double* sums) const = 0;
  /// Copies the removed records, in any order.
  virtual void copy_removed(Executor& exec, RecordSpan records, ParticleRecord* removed) const = 0;
  /// Fills `found[i]` if this rank holds the particle `ids[i]`. The ids ascend.
  virtual void find(const Particles& particles, const Array<std::uint64_t>& ids,
                    FoundParticle* found) const = 0;
  /// The largest of `limits` becomes Particles::id_limit.
  virtual void limit_ids(const Particles& particles, Array<std::uint64_t>& limits) const = 0;
};

}  // namespace semipic::detail
