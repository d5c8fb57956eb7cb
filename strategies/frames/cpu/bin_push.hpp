// The push of Storage::bins on the CPU: particles are updated where they lie, and only the leavers are moved.
#pragma once

#include <vector>

#include "strategies/frames/cpu/cell_deposit.hpp"
#include "strategies/frames/cpu/leavers.hpp"

namespace semipic::cpu {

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
