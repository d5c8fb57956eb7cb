// What the push of `sort=packed` tells its sort: a bit for each slot, 32 slots to a word.
#pragma once

#include <cstdint>

#include "lib/data/live_axes.hpp"
#include "lib/particles/interfaces.hpp"

namespace semipic::packed {

using Word = std::uint32_t;
inline constexpr Slot word_bits = 32;

struct Marks {
  Word* moving;  ///< the particle may have changed its bin
  /// It also needs ParticleBox::relocate: it met a wall, left the rank, or flew very far. It keeps its old
  /// key until then.
  Word* astray;
};

/// Finds the next bin of every particle that is not astray.
class Stepper {
 public:
  /// A longer step in any direction leaves a particle astray.
  static constexpr float longest_step = 1e6F;

  Stepper(const BinGrid& grid, const LiveAxes& axes) : cells_(axes.cells), species_(axes.species) {
    for (int k = 0; k < 3; ++k) {
      const int axis = axes.axis[k];
      const bool halved = grid.box.shape == Shape::tsc && !grid.box.periodic[axis];
      period_[k] = grid.box.periodic[axis] && cells_[k] == grid.box.cells[axis] ? 2 * cells_[k] : 0;
      lowest_[k] = halved && grid.first[axis] == 0 ? 1 : 0;
      highest_[k] =
          2 * cells_[k] - 1 - (halved && grid.first[axis] + cells_[k] > grid.box.cells[axis] ? 1 : 0);
    }
  }

  /// `halves` is twice the offset from `cell` along each live axis, rounded down. Gives `no_bin` if astray.
  template <int dims>
  SEMIPIC_HD Bin next_bin(Int3 cell, Int3 halves, Bin species) const {
    Bin number = 0;
    int outside = 0;  // negative if so
    SEMIPIC_UNROLL
    for (int k = dims - 1; k >= 0; --k) {
      int half = halves[k] + 2 * cell[k];
      half += (where_negative(half) & period_[k]) - (where_negative(2 * cells_[k] - 1 - half) & period_[k]);
      outside |= (half - lowest_[k]) | (highest_[k] - half);
      number = number * cells_[k] + (half >> 1);
    }
    return (number * species_ + species) | where_negative(outside);
  }

 private:
  /// All ones, or zero. With no branches, a CPU's loop over `next_bin` is vectorised.
  SEMIPIC_HD static int where_negative(int value) { return value >> 31; }

  Int3 cells_;
  Bin species_;
  Int3 period_;            ///< in half cells; 0 where the box does not wrap onto itself
  Int3 lowest_, highest_;  ///< of the half cells in the box; a wall cuts a TSC cell in two
};

// Each pushes a sorted list, and updates the keys of the particles that are not astray.

/// Leaves the offsets as they were, for a Landing, unless the run is relativistic.
void push_on_gpu(const Context& context, Particles& particles, const Fields& fields, Marks marks);
/// Writes the new offsets. Those of a particle astray count from its old cell.
void push_on_cpu(const Context& context, Particles& particles, const Fields& fields, Marks marks);

/// For moves whose particles have landed.
void move_on_cpu(Particles& particles, const Moves& moves);

/// Counting::rank on a GPU, with equal keys ranked in their order. It sorts a quarter of `space` at a time.
void rank_in_order(Executor& exec, const Bin* keys, Slot size, Bin key_limit, Slot* counts, Slot* ranks,
                   Array<Slot>& space);

}  // namespace semipic::packed
