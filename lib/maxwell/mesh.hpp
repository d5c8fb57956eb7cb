// One rank's nodes as the field kernels see them, and the plain values that those kernels are given.
#pragma once

#include <algorithm>
#include <cstddef>

#include "lib/data/fields.hpp"
#include "lib/maxwell/vectors.hpp"

namespace semipic {

struct Mesh {
  Int3 nodes, ghost, extent;  ///< as in Layout
  /// Of the mass matrix. It is 0 on a flat axis: a periodic one of one cell, where all neighbours are the
  /// node itself and no kernel looks at them.
  Int3 reach;
  Int3 pinned_low, pinned_high;  ///< bit c is set if the wall at that end holds E_c at zero
  unsigned open = 0;             ///< the ends that are open faces, numbered as in Grid::open_faces

  SEMIPIC_HD std::size_t owned() const { return static_cast<std::size_t>(product(nodes)); }
  SEMIPIC_HD std::size_t stored() const { return static_cast<std::size_t>(product(extent)); }
  SEMIPIC_HD bool has_ghosts() const { return !(ghost == Int3{}); }
  /// For a node or, with the rank's `cells` as `points`, for a cell.
  SEMIPIC_HD unsigned open_faces_at(Int3 point, Int3 points) const {
    unsigned faces = 0;
    SEMIPIC_UNROLL
    for (int axis = 0; axis < 3; ++axis)
      faces |= ((point[axis] == 0 ? 1U : 0) | (point[axis] == points[axis] - 1 ? 2U : 0)) << 2 * axis;
    return faces & open;
  }
};

inline Mesh mesh_of(const Layout& layout, Shape shape) {
  Mesh mesh{layout.nodes, layout.ghost, layout.extent, {}, {}, {}};
  for (int axis = 0; axis < 3; ++axis) {
    const auto pinned = [&](Edge edge) {
      const detail::OddParts odd = detail::field_boundary(edge).electric;
      return int{odd.holds(axis, 0)} | int{odd.holds(axis, 1)} << 1 | int{odd.holds(axis, 2)} << 2;
    };
    mesh.reach[axis] = layout.extent[axis] == 1 ? 0 : reach_of(shape);
    mesh.pinned_low[axis] = pinned(layout.low[axis]);
    mesh.pinned_high[axis] = pinned(layout.high[axis]);
    mesh.open |= ((layout.low[axis] == Edge::open ? 1U : 0) | (layout.high[axis] == Edge::open ? 2U : 0))
                 << 2 * axis;
  }
  return mesh;
}

/// The components of a Field or of a Vector. On a mesh without ghosts the two are laid out alike.
struct Planes {
  void* data = nullptr;
  Scalar scalar = Scalar::f64;
  bool with_ghosts = false;
};

inline Planes planes_of(const Field& field) { return {field.bytes().data(), field.scalar(), true}; }
inline Planes planes_of(Vector vector) { return {vector.data, vector.scalar, false}; }

/// The interior needs no ghosts, so it can run while they travel.
enum class Part { all, interior, shell };

/// Some of the owned nodes, from `low` up to but not including `high`. By default, all of them.
struct NodeBox {
  Int3 low, high{1 << 30, 1 << 30, 1 << 30};

  SEMIPIC_HD bool holds(int axis, int i) const { return i >= low[axis] && i < high[axis]; }
  SEMIPIC_HD bool holds(Int3 node) const { return holds(0, node.x) && holds(1, node.y) && holds(2, node.z); }
  bool operator==(const NodeBox&) const = default;

  /// Wider by `margin`, and cut to the mesh. An axis that it would wrap around is taken whole.
  NodeBox grown(const Mesh& mesh, int margin) const {
    NodeBox box{{}, mesh.nodes};
    for (int axis = 0; axis < 3; ++axis) {
      const int first = low[axis] - margin;
      const int end = high[axis] + margin;
      if (mesh.ghost[axis] == 0 && (first < 0 || end > mesh.nodes[axis])) continue;
      box.low[axis] = std::max(first, 0);
      box.high[axis] = std::min(end, mesh.nodes[axis]);
    }
    return box;
  }
};

/// One pass of a kernel over the owned nodes.
struct Sweep {
  Mesh mesh;
  Part part = Part::all;
  const int* skip = nullptr;  ///< as in LinearOperator
  NodeBox box;                ///< rows outside it are left out
  NodeBox plasma;             ///< outside it, the operator has no plasma term
};

/// The mass matrix as the operator reads it. The box starts `reach` nodes below the owned one, and the kinds
/// along flat axes are merged. The kinds with one distance along z make a layer.
struct PackedMass {
  enum class Order {
    planes,       ///< [row of nodes][kind][entry][x], so that neighbours in x load together
    fours,        ///< [row of nodes][layer][four of its values][x][4], for a GPU's widest loads
    as_deposited  ///< Moments::mass itself, on a mesh with no flat axis
  };
  /// Where the entries of one block lie.
  struct Block {
    std::size_t start, near, far;
    int first = 0;

    SEMIPIC_HD std::size_t operator[](int entry) const {
      return start + ((first + entry) >> 2) * far + ((first + entry) & 3) * near;
    }
  };

  void* data = nullptr;
  Scalar scalar = Scalar::f64;
  Int3 reach, extent;
  Order order = Order::planes;
  /// If set, the place of each row in `data`. Rows without plasma share place 0, which holds zeros.
  const int* places = nullptr;
  /// If not 0, the values are FP16, and this times one of them is the entry.
  float half_unit = 0;
  Layout layout{};  ///< for `as_deposited`

  SEMIPIC_HD int kinds() const { return (reach.x + 1) * (reach.y + 1) * (reach.z + 1); }
  SEMIPIC_HD int kind(Int3 distance) const {
    return (distance.z * (reach.y + 1) + distance.y) * (reach.x + 1) + distance.x;
  }
  SEMIPIC_HD int fours_in_layer() const { return ((reach.x + 1) * (reach.y + 1) * block_entries + 3) / 4; }
  SEMIPIC_HD std::size_t row_size() const {
    const int per_node =
        order == Order::fours ? 4 * fours_in_layer() * (reach.z + 1) : kinds() * block_entries;
    return static_cast<std::size_t>(extent.x) * per_node;
  }
  /// With a place for every row.
  SEMIPIC_HD std::size_t size() const { return row_size() * extent.y * extent.z; }
  SEMIPIC_HD std::size_t place(int low_y, int low_z) const {
    const int row = (low_z + reach.z) * extent.y + low_y + reach.y;
    return static_cast<std::size_t>(places != nullptr ? places[row] : row);
  }
  /// Of entry 0 of the block filed under node `low`, in `planes`.
  SEMIPIC_HD std::size_t index(Int3 low, Int3 distance) const {
    return (place(low.y, low.z) * kinds() + kind(distance)) * block_entries * extent.x + low.x + reach.x;
  }
  /// Of the first of a layer's values, in `fours`.
  SEMIPIC_HD std::size_t layer_index(Int3 low, int layer) const {
    return 4 *
           ((place(low.y, low.z) * (reach.z + 1) + layer) * fours_in_layer() * extent.x + low.x + reach.x);
  }
  /// In any order.
  SEMIPIC_HD Block block(Int3 low, Int3 distance) const {
    const auto width = static_cast<std::size_t>(extent.x);
    if (order == Order::planes) return {index(low, distance), width, 4 * width};
    if (order == Order::fours)
      return {layer_index(low, distance.z), 1, 4 * width, kind({distance.x, distance.y, 0}) * block_entries};
    return {(kind(distance) * layout.size() + layout.index(low)) * block_entries, 1, 4};
  }
};

/// Without its data.
inline PackedMass packed_mass_of(const Mesh& mesh, Scalar scalar) {
  return {nullptr, scalar, mesh.reach, mesh.nodes + mesh.reach};
}

}  // namespace semipic
