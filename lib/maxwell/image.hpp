// Where the value at a point beyond the box is stored, on an axis that no other rank shares.
#pragma once

#include "lib/maxwell/mesh.hpp"

namespace semipic::detail {

/// The owned node that a point is an image of, along one axis.
struct Image {
  int node;
  int flipped = 0, pinned = 0;  ///< bit c is set if component c changes sign, and if it is zero

  template <class T>
  SEMIPIC_HD T sign(int component) const {
    return (pinned >> component & 1) != 0 ? T{0} : (flipped >> component & 1) != 0 ? T{-1} : T{1};
  }
  template <class T>
  SEMIPIC_HD Vec3<T> signs() const {
    return {sign<T>(0), sign<T>(1), sign<T>(2)};
  }
};

template <class T>
SEMIPIC_HD Vec3<T> each_times(const Vec3<T>& a, const Vec3<T>& b) {
  return {a.x * b.x, a.y * b.y, a.z * b.z};
}

/// An axis of `nodes` nodes, which wraps or ends in two mirrors. Bit c is set if component c is odd in one.
struct Mirrored {
  int nodes;
  bool walls;
  int odd_low, odd_high;

  SEMIPIC_HD Image image(int i) const {
    if (i > 0 && i < nodes - 1) return {i};
    if (!walls) {
      while (i < 0 || i >= nodes) i += i < 0 ? nodes : -nodes;
      return {i};
    }
    int flipped = 0;
    while (i < 0 || i >= nodes) {
      flipped ^= i < 0 ? odd_low : odd_high;
      i = i < 0 ? -i : 2 * (nodes - 1) - i;
    }
    return {i, flipped, pinned_at(i)};
  }
  SEMIPIC_HD int pinned_at(int node) const {
    return (node == 0 ? odd_low : 0) | (node == nodes - 1 ? odd_high : 0);
  }
};

SEMIPIC_HD Mirrored mirrored(const Mesh& mesh, int axis) {
  return {mesh.nodes[axis], mesh.ghost[axis] > 0, mesh.pinned_low[axis], mesh.pinned_high[axis]};
}

/// How Planes of either layout are indexed by owned nodes, on a mesh whose vectors an int can index.
struct Strides {
  int origin, y, z, component;
};

inline Strides strides_of(const Mesh& mesh, const Planes& planes) {
  const Int3 box = planes.with_ghosts ? mesh.extent : mesh.nodes;
  const Int3 first = planes.with_ghosts ? mesh.ghost : Int3{};
  return {(first.z * box.y + first.y) * box.x + first.x, box.x, box.x * box.y, box.x * box.y * box.z};
}

}  // namespace semipic::detail
