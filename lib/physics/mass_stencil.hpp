// How the mass matrix is stored. V M(g, g') depends only on the unordered pair of nodes along each axis, so a
// 3 x 3 block is filed under the lower node of each axis and the distances |g - g'|, its "kind".
// That is 8 kinds, 72 numbers, per node for CIC and 27 kinds, 243 numbers, for TSC.
#pragma once

#include "lib/physics/shape.hpp"

namespace semipic {

/// Entry 3 i + j of a block couples E_j to J_i.
inline constexpr int block_entries = 9;

/// The largest distance between two coupled nodes, along one axis.
SEMIPIC_HD constexpr int reach_of(Shape shape) { return support_of(shape) - 1; }
SEMIPIC_HD constexpr int kinds_of(Shape shape) {
  return support_of(shape) * support_of(shape) * support_of(shape);
}
SEMIPIC_HD constexpr int kind_of(Shape shape, Int3 distance) {
  return (distance.z * support_of(shape) + distance.y) * support_of(shape) + distance.x;
}
SEMIPIC_HD constexpr Int3 distance_of(Shape shape, int kind) {
  const int n = support_of(shape);
  return {kind % n, kind / n % n, kind / (n * n)};
}

/// An unordered pair of a particle's support nodes along one axis.
struct NodePair {
  int low, distance;
};

/// 3 for CIC, 6 for TSC.
SEMIPIC_HD constexpr int pairs_of(Shape shape) { return support_of(shape) * (support_of(shape) + 1) / 2; }

/// In the order 00, 01, 11 for CIC and 00, 01, 02, 11, 12, 22 for TSC.
SEMIPIC_HD constexpr NodePair pair_at(Shape shape, int pair) {
  const int n = support_of(shape);
  if (pair < n) return {0, pair};
  return pair < 2 * n - 1 ? NodePair{1, pair - n} : NodePair{2, 0};
}

/// The inverse of `pair_at`.
SEMIPIC_HD constexpr int number_of(Shape shape, NodePair pair) {
  return pair.low * support_of(shape) - pair.low / 2 + pair.distance;
}

/// All that one cell's particles add to the mesh, in a row: a block for each three pairs, and then the
/// current and the charge at each node.
struct CellRow {
  static constexpr int planes = 4;
  Shape shape;

  SEMIPIC_HD constexpr int block(Int3 pairs) const {
    return ((pairs.z * pairs_of(shape) + pairs.y) * pairs_of(shape) + pairs.x) * block_entries;
  }
  SEMIPIC_HD constexpr int node(Int3 nodes) const {
    return block({0, 0, pairs_of(shape)}) + kind_of(shape, nodes) * planes;
  }
  SEMIPIC_HD constexpr int size() const { return node({0, 0, support_of(shape)}); }
};

}  // namespace semipic
