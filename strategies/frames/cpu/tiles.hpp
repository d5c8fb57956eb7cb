// Divides a rank's particle cells among threads. Tiles of one colour share no node, so they deposit at the
// same time without atomics. The division, and so the result, does not depend on the thread count.
#pragma once

#include <cstddef>
#include <functional>
#include <vector>

#include "strategies/frames/cpu/lookahead.hpp"

namespace semipic::cpu {

/// The local particle cells [low, high).
struct Tile {
  std::size_t number = 0;
  Int3 low, high;

  /// Calls `visit(cell, ahead)` in storage order, with `ahead` aimed at the cell that follows.
  template <class Visit>
  void for_each_cell(const BinGrid& grid, Lookahead ahead, const Visit& visit) const {
    for (Int3 cell = low; cell.z < high.z;) {
      const Int3 next = after(cell);
      if (next.z < high.z) ahead.aim_at(grid.number_of(next));
      visit(cell, ahead);
      ahead.finish();
      cell = next;
    }
  }

  Int3 after(Int3 cell) const {
    if (cell.x + 1 < high.x) return {cell.x + 1, cell.y, cell.z};
    return cell.y + 1 < high.y ? Int3{low.x, cell.y + 1, cell.z} : Int3{low.x, low.y, cell.z + 1};
  }
};

class Tiles {
 public:
  explicit Tiles(const Particles& particles);

  std::size_t size() const { return static_cast<std::size_t>(product(counts_)); }

  using Work = std::function<void(const Tile&)>;
  /// Each runs `work` on every tile, in parallel, and passes on an exception that it throws.
  void for_each(const Work& work) const { sweep({1, 1, 1}, work); }
  void for_each_by_colour(const Work& work) const;

 private:
  Tile tile_at(Int3 place) const;
  void sweep(Int3 colours, const Work& work) const;

  Int3 cells_;
  Int3 counts_;
  bool worth_threads_;
};

}  // namespace semipic::cpu
