// Divides a rank's particle cells among threads. Tiles of one colour share no node, so they deposit at the
// same time without atomics. The division depends on the grid alone, and so results do not depend on the
// thread count.
#pragma once

#include <cstddef>
#include <functional>
#include <vector>

#include "lib/data/particles.hpp"

namespace semipic::cpu {

/// The local particle cells [low, high).
struct Tile {
  std::size_t number = 0;
  Int3 low, high;

  /// In storage order.
  template <class Visit>
  void for_each_cell(const Visit& visit) const {
    for (int z = low.z; z < high.z; ++z) {
      for (int y = low.y; y < high.y; ++y) {
        for (int x = low.x; x < high.x; ++x) visit(Int3{x, y, z});
      }
    }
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
