// A deposit that works cell by cell on coloured tiles. The form of its mass matrix is left to the strategy.
#pragma once

#include <functional>

#include "lib/particles/interfaces.hpp"
#include "strategies/frames/cpu/instruction_set.hpp"
#include "strategies/frames/cpu/tiles.hpp"

namespace semipic::cpu {

/// The arguments of Deposit::add.
struct DepositTask {
  const Context& context;
  const Particles& particles;
  Selection selection;
  const Field& b_node;
  Moments& moments;
};

/// Adds the selected particles of one local cell to the moments.
using CellDeposit = std::function<void(Int3 cell, Lookahead& ahead)>;
using MakeCellDeposit = CellDeposit (*)(const DepositTask&, Simd);

CellDeposit moment_cell_deposit(const DepositTask& task, Simd simd);

/// `Interface` is Deposit or FusedDeposit.
template <class Interface>
class TiledDeposit : public Interface {
 public:
  explicit TiledDeposit(MakeCellDeposit make) : make_(make) {}

  void add(const Context& context, const Particles& particles, const Selection& selection,
           const Field& b_node, Moments& moments) final {
    if (selection.begin == nullptr) return;
    const CellDeposit deposit = cell_deposit({context, particles, selection, b_node, moments});
    const Lookahead ahead(particles, selection);
    Tiles(particles).for_each_by_colour(
        [&](const Tile& tile) { tile.for_each_cell(particles.grid(), ahead, deposit); });
  }

 protected:
  CellDeposit cell_deposit(const DepositTask& task) const { return make_(task, simd_); }

 private:
  MakeCellDeposit make_;
  Simd simd_ = chosen_simd();
};

}  // namespace semipic::cpu
