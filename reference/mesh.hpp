// The mesh without ghosts: a node beyond the box is folded onto one inside, with the signs of TPIC's Table 1.
#pragma once

#include "lib/core/box.hpp"
#include "lib/core/host_state.hpp"

namespace semipic::reference {

inline Real3 vector_at(const HostField& field, Int3 point) {
  return {field(0, point), field(1, point), field(2, point)};
}

inline void add_at(HostField& field, Int3 point, Real3 value) {
  for (int i = 0; i < 3; ++i) field(i, point) += value[i];
}

/// Component by component.
inline Real3 times(Real3 a, Real3 b) { return {a.x * b.x, a.y * b.y, a.z * b.z}; }

/// y += a x
void add_scaled(HostField& y, double a, const HostField& x);

/// A quantity at some node equals its value at `node` times a sign, which is 0 where a wall pins it.
struct Image {
  Int3 node;
  Real3 electric;  ///< of E and J
  Real3 magnetic;
  double charge = 0;
};

/// `node` may lie anywhere.
Image fold(const Grid& grid, Int3 node);

/// A quantity in some cell equals that in `cell` times a sign.
struct CellImage {
  Int3 cell;
  double charge = 1;
  Real3 magnetic{1, 1, 1};
};

/// `cell` may lie anywhere.
CellImage fold_cell(const Grid& grid, Int3 cell);

/// The cell volume, halved for each wall that the node lies on.
double node_volume(const Grid& grid, Int3 node);

/// Zeroes the components of a nodal E or J that a wall pins.
HostField pinned(const Grid& grid, HostField e);

}  // namespace semipic::reference
