// The global mesh. E lives on nodes, B on cell centres; the box starts at 0.
#pragma once

#include <array>

#include "lib/core/boundary.hpp"
#include "lib/core/vec3.hpp"

namespace semipic {

enum class Location { node, cell };

/// Point i lies at i plus this many cells.
constexpr double place_in_cell(Location location) { return location == Location::node ? 0 : 0.5; }

struct Grid {
  Int3 cells{1, 1, 1};
  Real3 length{1, 1, 1};
  /// [axis][0: low, 1: high]. An axis is periodic at both ends or at neither.
  std::array<std::array<Boundary, 2>, 3> boundaries{};

  bool periodic(int axis) const { return boundaries[axis][0] == Boundary::periodic; }
  /// Bit 2 axis is set if the low face is open, and the next bit if the high one is.
  unsigned open_faces() const {
    unsigned faces = 0;
    for (int face = 0; face < 6; ++face)
      faces |= boundaries[face / 2][face % 2] == Boundary::open ? 1U << face : 0;
    return faces;
  }
  Real3 spacing() const { return {length.x / cells.x, length.y / cells.y, length.z / cells.z}; }
  double cell_volume() const { return spacing().x * spacing().y * spacing().z; }
  /// Distinct nodes: N along a periodic axis, N + 1 between walls.
  Int3 nodes() const {
    return {cells.x + (periodic(0) ? 0 : 1), cells.y + (periodic(1) ? 0 : 1),
            cells.z + (periodic(2) ? 0 : 1)};
  }
  Int3 points(Location location) const { return location == Location::node ? nodes() : cells; }
};

}  // namespace semipic
