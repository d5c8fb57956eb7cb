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

struct TurnoverKernels : KernelTable {
  /// The count and the sum of q v^2, as stored, of one species' records: the removed ones, or else those that
  /// lie in this rank's box.
  virtual void tally(const Particles& particles, RecordSpan records, int species, bool removed,
                     double* sums) const = 0;
  /// Fills `found[i]` if this rank holds the particle `ids[i]`. The ids ascend.
  virtual void find(const Particles& particles, const Array<std::uint64_t>& ids,
                    FoundParticle* found) const = 0;
  /// The largest of `limits` becomes Particles::id_limit.
  virtual void limit_ids(const Particles& particles, Array<std::uint64_t>& limits) const = 0;
};

}  // namespace semipic::detail
