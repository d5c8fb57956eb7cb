// The push of Storage::bins on the CPU: particles are updated where they lie, and only the leavers are moved.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "lib/data/particle_views.hpp"
#include "strategies/frames/cpu/cell_deposit.hpp"

namespace semipic::cpu {

/// A bit for each leaver in a run of a bin's slots.
using RunMask = std::uint64_t;
inline constexpr Slot run_length = 64;

/// Threads fill those of neighbouring tiles at once, so each has a cache line to itself.
class alignas(64) Leavers {
 public:
  explicit Leavers(Executor& exec) : records_(exec, 0) {}

  void add(const ParticleRecord& record) {
    if (size_ == records_.size()) grow();
    records_.data()[size_++] = record;
  }
  std::span<const ParticleRecord> records() const { return {records_.data(), size_}; }
  /// Gives up room that was mostly unused, or a plasma that moves would leave some in every tile it has
  /// crossed.
  void clear(Executor& exec);

  std::vector<RunMask> masks;  ///< of the cell being pushed, bin after bin

 private:
  void grow();

  Array<ParticleRecord> records_;
  std::size_t size_ = 0;
};

class BinPush {
 public:
  /// As Sort::push. With `deposit`, each cell's stayers are handed to it while they are still in the cache.
  void push(const Context& context, Particles& particles, const Fields& fields,
            const CellDeposit& deposit = {});

 private:
  void fill_outbox(const Tiles& tiles, Particles& particles) const;

  Simd simd_ = chosen_simd();
  std::vector<Leavers> leavers_;  ///< by tile, which makes the outbox's order independent of the threads
};

}  // namespace semipic::cpu
