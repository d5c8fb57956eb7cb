// The arithmetic of a Cartesian split. Along an axis, the first ranks take one of the leftover cells each.
#pragma once

#include "lib/core/box.hpp"

namespace semipic {

/// A rank's place is its position in the grid of ranks, x fastest.
struct Split {
  Int3 cells;  ///< of the whole mesh
  Int3 ranks;

  SEMIPIC_HD int rank_at(Int3 place) const { return (place.z * ranks.y + place.y) * ranks.x + place.x; }
  SEMIPIC_HD Int3 place_of(int rank) const { return point_at(rank, ranks); }

  SEMIPIC_HD int first_cell(int axis, int place) const {
    const int leftover = cells[axis] % ranks[axis];
    return place * (cells[axis] / ranks[axis]) + (place < leftover ? place : leftover);
  }
  /// The last rank also holds the node on a high wall, one past the last cell.
  SEMIPIC_HD int place_holding(int axis, int cell) const {
    if (cell >= cells[axis]) return ranks[axis] - 1;
    const int least = cells[axis] / ranks[axis];
    const int leftover = cells[axis] % ranks[axis];
    return cell < leftover * (least + 1) ? cell / (least + 1) : (cell - leftover) / least;
  }
  SEMIPIC_HD int rank_holding(Int3 cell) const {
    return rank_at({place_holding(0, cell.x), place_holding(1, cell.y), place_holding(2, cell.z)});
  }
};

}  // namespace semipic
