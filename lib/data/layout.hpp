// One rank's box of the mesh, and where each of its points is stored. Indices are local unless named global.
#pragma once

#include <cstddef>

#include "lib/core/problem.hpp"

namespace semipic {

/// Cell i lies between nodes i and i + 1, and both kinds of point share this layout, x fastest.
struct Layout {
  Int3 first;   ///< global index of local point 0
  Int3 cells;   ///< owned cells
  Int3 nodes;   ///< owned nodes: one more than `cells` below a high wall
  Int3 ghost;   ///< 0 on a wrapped axis, else the shape's reach
  Int3 extent;  ///< stored points: `cells` on a wrapped axis, else -ghost .. cells + ghost
  Vec3<Edge> low, high;

  Int3 owned(Location location) const { return location == Location::node ? nodes : cells; }
  /// See particle_record.hpp.
  Int3 particle_cells(Shape shape) const { return shape == Shape::cic ? cells : nodes; }
  bool has_neighbour(int axis) const { return low[axis] == Edge::neighbour || high[axis] == Edge::neighbour; }

  SEMIPIC_HD std::size_t size() const { return static_cast<std::size_t>(product(extent)); }

  /// The stored position of index `i`, which may lie up to two points outside the box.
  SEMIPIC_HD int stored(int axis, int i) const {
    if (ghost[axis] > 0) return i + ghost[axis];
    const int n = cells[axis];
    if (n == 1) return 0;
    return i < 0 ? i + n : i >= n ? i - n : i;
  }
  /// Below 2^31, since larger boxes are refused.
  SEMIPIC_HD int index(Int3 point) const {
    return (stored(2, point.z) * extent.y + stored(1, point.y)) * extent.x + stored(0, point.x);
  }
};

/// The box of `cells` cells from global cell `first`. With `self_exchange`, a whole periodic axis gets
/// neighbours in place of wrapping, if it is at least as long as the shape's reach.
Layout make_layout(const Grid& grid, Shape shape, Int3 first, Int3 cells, bool self_exchange = false);

}  // namespace semipic
