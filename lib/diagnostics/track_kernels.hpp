// Finds a few of one species' particles by their ids, in one pass over the ids alone.
#pragma once

#include "lib/core/scramble.hpp"
#include "lib/data/particles.hpp"
#include "lib/exec/kernels.hpp"

namespace semipic::detail {

/// The order in which `count` takes the particles. The id 0 would be its own hash, and always come first.
SEMIPIC_HD std::uint64_t lot_of(std::uint64_t id) { return scramble(~id); }

struct WantedIds {
  /// Position, stored velocity, and a 1.
  static constexpr int values = 7;

  SEMIPIC_HD static std::uint32_t mark_of(std::uint64_t id, int bits) {
    return static_cast<std::uint32_t>(id * 0x9E3779B97F4A7C15 >> (64 - bits));
  }

  const std::uint64_t* ids;  ///< ascending
  std::uint32_t count;
  /// A bit at the `mark_of` each, by which nearly all the other particles are passed over without a search.
  const std::uint32_t* marks;
  int mark_bits;
};

struct TrackKernels : KernelTable {
  /// Writes the values of each that this rank holds, and leaves the others' alone.
  virtual void find(const Particles& particles, int species, Real3 spacing, WantedIds wanted,
                    double* out) const = 0;
  /// Counts the ids whose `lot_of` is at most `limit`, and lists as many as `ids` has room for.
  virtual void pick(const Particles& particles, int species, std::uint64_t limit, Array<std::uint64_t>& ids,
                    Slot* count) const = 0;
};

}  // namespace semipic::detail
