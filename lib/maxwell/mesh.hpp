// One rank's nodes as the field kernels see them, and the plain values that those kernels are given.
#pragma once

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

  SEMIPIC_HD std::size_t owned() const { return static_cast<std::size_t>(product(nodes)); }
  SEMIPIC_HD std::size_t stored() const { return static_cast<std::size_t>(product(extent)); }
  bool has_ghosts() const { return !(ghost == Int3{}); }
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

/// One pass of a kernel over the owned nodes.
struct Sweep {
  Mesh mesh;
  Part part = Part::all;
  const int* skip = nullptr;  ///< as in LinearOperator
};

/// The mass matrix as the operator reads it: [row of nodes][kind][entry][x], so that neighbours in x load
/// together. The box starts `reach` nodes below the owned one, and the kinds along flat axes are merged.
struct PackedMass {
  void* data = nullptr;
  Scalar scalar = Scalar::f64;
  Int3 reach, extent;

  SEMIPIC_HD int kinds() const { return (reach.x + 1) * (reach.y + 1) * (reach.z + 1); }
  SEMIPIC_HD std::size_t size() const {
    return static_cast<std::size_t>(product(extent)) * kinds() * block_entries;
  }
  /// Of entry 0 of the block filed under node `low`. Its other entries follow at steps of `extent.x`.
  SEMIPIC_HD std::size_t index(Int3 low, Int3 distance) const {
    const Int3 p = low + reach;
    const int kind = (distance.z * (reach.y + 1) + distance.y) * (reach.x + 1) + distance.x;
    const std::size_t row = static_cast<std::size_t>(p.z * extent.y + p.y);
    return (row * kinds() + kind) * block_entries * extent.x + p.x;
  }
};

/// Without its data.
inline PackedMass packed_mass_of(const Mesh& mesh, Scalar scalar) {
  return {nullptr, scalar, mesh.reach, mesh.nodes + mesh.reach};
}

}  // namespace semipic
