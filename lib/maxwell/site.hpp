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
  /// A hint that `values` numbers for each lane will soon be read.
  template <class Stored>
  static SEMIPIC_HD void prefetch(const Stored* /*from*/, int /*values*/) {}
};

template <class Lanes>
struct NodeSite {
  using Real = typename Lanes::Real;
  using Value = typename Lanes::Value;
  using Values = Vec3<Value>;

  const Mesh& mesh;
  Int3 node;  ///< of the lowest lane

  template <class Stored>
  static SEMIPIC_HD Value load(const Stored* from) {
    return Lanes::load(from);
  }

  template <class Stored>
  static SEMIPIC_HD void prefetch(const Stored* from, int values) {
    Lanes::prefetch(from, values);
  }

  /// Where a neighbouring row begins, in a plane with filled ghosts.
  SEMIPIC_HD int row(int dy, int dz) const {
    return (stored(2, dz) * mesh.extent.y + stored(1, dy)) * mesh.extent.x;
  }

  /// The neighbour in such a row.
  template <int dx, class Stored>
  SEMIPIC_HD Value at(const Stored* values) const {
    if constexpr (dx < 0) {
      return Lanes::enter_low(at<dx + 1>(values), static_cast<Real>(values[stored(0, dx)]));
    } else if constexpr (dx > 0) {
      return Lanes::enter_high(at<dx - 1>(values),
                               static_cast<Real>(values[stored(0, Lanes::count - 1 + dx)]));
    } else {
      return load(values + node.x + mesh.ghost.x);
    }
  }

  SEMIPIC_HD Values read(const Planes& planes) const {
    const std::size_t step = planes.with_ghosts ? mesh.stored() : mesh.owned();
    const int i = index(planes.with_ghosts);
    if (planes.scalar == Scalar::f32) return load_three(static_cast<const float*>(planes.data) + i, step);
    return load_three(static_cast<const double*>(planes.data) + i, step);
  }
  /// The first `count` components.
  template <int count = 3>
  SEMIPIC_HD void write(const Planes& planes, const Values& values) const {
    const std::size_t step = planes.with_ghosts ? mesh.stored() : mesh.owned();
    const int i = index(planes.with_ghosts);
    if (planes.scalar == Scalar::f32) return store<count>(static_cast<float*>(planes.data) + i, step, values);
    store<count>(static_cast<double*>(planes.data) + i, step, values);
  }

  /// `e`, with zeros where a wall pins it.
  SEMIPIC_HD Values unless_pinned(Values e) const {
    const int whole = pinned_along(1) | pinned_along(2);
    const int lowest = node.x == 0 ? mesh.pinned_low.x : 0;
    const int highest = node.x + Lanes::count == mesh.nodes.x ? mesh.pinned_high.x : 0;
    if ((whole | lowest | highest) == 0) return e;
    SEMIPIC_UNROLL
    for (int c = 0; c < 3; ++c) {
      if ((whole >> c & 1) != 0) e[c] = Value{};
      if ((lowest >> c & 1) != 0) e[c] = Lanes::without(e[c], 0);
      if ((highest >> c & 1) != 0) e[c] = Lanes::without(e[c], Lanes::count - 1);
    }
    return e;
  }

  SEMIPIC_HD bool belongs_to(Part part) const {
    if (part == Part::all) return true;
    return (near_ghosts(0, Lanes::count) || near_ghosts(1, 1) || near_ghosts(2, 1)) == (part == Part::shell);
  }

  /// Within a plane.
  SEMIPIC_HD int index(bool with_ghosts) const {
    const Int3 p = with_ghosts ? node + mesh.ghost : node;
    const Int3 box = with_ghosts ? mesh.extent : mesh.nodes;
    return (p.z * box.y + p.y) * box.x + p.x;
  }
  /// Not 0 on a wall across this axis.
  SEMIPIC_HD int pinned_along(int axis) const {
    return (node[axis] == 0 ? mesh.pinned_low[axis] : 0) |
           (node[axis] == mesh.nodes[axis] - 1 ? mesh.pinned_high[axis] : 0);
  }
  /// Of the lowest lane's node, in cells: each wall or open face that it lies on halves it.
  SEMIPIC_HD double volume() const {
    const unsigned open = mesh.open_faces_at(node, mesh.nodes);
    const auto along = [&](int axis) {
      return pinned_along(axis) != 0 || (open >> 2 * axis & 3) != 0 ? 0.5 : 1;
    };
    return along(0) * along(1) * along(2);
  }

 private:
  /// Only an axis without ghosts ever wraps. Masks, since compilers would branch on conditions.
  SEMIPIC_HD int stored(int axis, int step) const {
    const int i = node[axis] + mesh.ghost[axis] + step;
    const int n = mesh.extent[axis];
    return i + (n & -int{step < 0} & -int{i < 0}) - (n & -int{step > 0} & -int{i >= n});
  }
  SEMIPIC_HD bool near_ghosts(int axis, int width) const {
    return node[axis] < mesh.ghost[axis] || node[axis] + width > mesh.nodes[axis] - mesh.ghost[axis];
  }
  template <class Stored>
  static SEMIPIC_HD Values load_three(const Stored* from, std::size_t step) {
    return {load(from), load(from + step), load(from + 2 * step)};
  }
  template <int count, class Stored>
  static SEMIPIC_HD void store(Stored* to, std::size_t step, const Values& values) {
    SEMIPIC_UNROLL
    for (int c = 0; c < count; ++c) Lanes::store(to + c * step, values[c]);
  }
};

}  // namespace semipic
