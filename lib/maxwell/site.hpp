// Where a stencil kernel stands: on one node, or on as many neighbours in x as a SIMD register holds.
// A kernel written against NodeSite therefore vectorises on the CPU and coalesces on a GPU.
#pragma once

#include "lib/maxwell/mesh.hpp"

namespace semipic {

template <class T>
struct OneLane {
  using Real = T;
  using Value = T;
  static constexpr int count = 1;

  template <class Stored>
  static SEMIPIC_HD Value load(const Stored* from) {
    return static_cast<T>(*from);
  }
  template <class Stored>
  static SEMIPIC_HD void store(Stored* to, Value value) {
    *to = static_cast<Stored>(value);
  }
  /// The lanes moved by one place, with `entering` in the lowest or highest.
  static SEMIPIC_HD Value enter_low(Value /*lanes*/, T entering) { return entering; }
  static SEMIPIC_HD Value enter_high(Value /*lanes*/, T entering) { return entering; }
  static SEMIPIC_HD Value without(Value /*lanes*/, int /*lane*/) { return 0; }
};

template <class Lanes>
struct NodeSite {
  using Real = typename Lanes::Real;
  using Value = typename Lanes::Value;

  const Mesh& mesh;
  Int3 node;  ///< of the lowest lane

  template <class Stored>
  static SEMIPIC_HD Value load(const Stored* from) {
    return Lanes::load(from);
  }

  /// A neighbour's value, from one plane with filled ghosts.
  template <int dx, class Stored>
  SEMIPIC_HD Value at(const Stored* plane, int dy, int dz) const {
    const Stored* row = plane + (stored(2, dz) * mesh.extent.y + stored(1, dy)) * mesh.extent.x;
    if constexpr (dx < 0) {
      return Lanes::enter_low(at<dx + 1>(plane, dy, dz), static_cast<Real>(row[stored(0, dx)]));
    } else if constexpr (dx > 0) {
      return Lanes::enter_high(at<dx - 1>(plane, dy, dz),
                               static_cast<Real>(row[stored(0, Lanes::count - 1 + dx)]));
    } else {
      return load(row + stored(0, 0));
    }
  }

  SEMIPIC_HD Value read(const Planes& planes, int plane) const {
    const std::size_t i = index(planes, plane);
    if (planes.scalar == Scalar::f32) return load(static_cast<const float*>(planes.data) + i);
    return load(static_cast<const double*>(planes.data) + i);
  }
  SEMIPIC_HD void write(const Planes& planes, int plane, Value value) const {
    const std::size_t i = index(planes, plane);
    if (planes.scalar == Scalar::f32) return Lanes::store(static_cast<float*>(planes.data) + i, value);
    Lanes::store(static_cast<double*>(planes.data) + i, value);
  }

  /// `value`, with zeros where a wall pins this component of E.
  SEMIPIC_HD Value unless_pinned(int component, Value value) const {
    const int bit = 1 << component;
    if (((pinned_along(1) | pinned_along(2)) & bit) != 0) return Value{};
    if ((mesh.pinned_low.x & bit) != 0 && node.x == 0) value = Lanes::without(value, 0);
    if ((mesh.pinned_high.x & bit) != 0 && node.x + Lanes::count == mesh.nodes.x) {
      value = Lanes::without(value, Lanes::count - 1);
    }
    return value;
  }

  SEMIPIC_HD bool belongs_to(Part part) const {
    if (part == Part::all) return true;
    return (near_ghosts(0, Lanes::count) || near_ghosts(1, 1) || near_ghosts(2, 1)) == (part == Part::shell);
  }

  /// Only an axis without ghosts ever wraps.
  SEMIPIC_HD int stored(int axis, int step) const {
    const int i = node[axis] + mesh.ghost[axis] + step;
    if (step < 0) return i < 0 ? i + mesh.extent[axis] : i;
    return step > 0 && i >= mesh.extent[axis] ? i - mesh.extent[axis] : i;
  }
  SEMIPIC_HD std::size_t index(const Planes& planes, int plane) const {
    if (!planes.with_ghosts)
      return plane * mesh.owned() + ((node.z * mesh.nodes.y + node.y) * mesh.nodes.x + node.x);
    return plane * mesh.stored() +
           ((stored(2, 0) * mesh.extent.y + stored(1, 0)) * mesh.extent.x + stored(0, 0));
  }
  SEMIPIC_HD int pinned_along(int axis) const {
    return (node[axis] == 0 ? mesh.pinned_low[axis] : 0) |
           (node[axis] == mesh.nodes[axis] - 1 ? mesh.pinned_high[axis] : 0);
  }
  SEMIPIC_HD bool near_ghosts(int axis, int width) const {
    return node[axis] < mesh.ghost[axis] || node[axis] + width > mesh.nodes[axis] - mesh.ghost[axis];
  }
};

}  // namespace semipic
