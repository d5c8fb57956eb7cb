// Along one axis, which stored values feed which others, across ranks, periodic ends and walls.
// A halo exchange is the product of three such lists, so edges and corners need no code of their own.
#pragma once

#include <cstdint>
#include <vector>

#include "lib/comm/domain.hpp"

namespace semipic {

enum class HaloTask {
  copy_nodes,
  copy_cells,
  sum_nodes,    ///< from every ghost
  sum_cells,    ///< from every ghost
  sum_current,  ///< from the nodes that a particle can touch
  sum_mass      ///< from the pairs that a particle can touch, to those that the operator reads
};

constexpr bool is_copy(HaloTask task) { return task == HaloTask::copy_nodes || task == HaloTask::copy_cells; }

/// A set of mirrors: a bit for each axis and type of wall. Two reflections in one mirror cancel.
using Mirrors = std::uint8_t;
constexpr Mirrors mirror_of(int axis, Boundary wall) {
  return 1 << (2 * axis + (wall == Boundary::pmc ? 1 : 0));
}
/// That at one end of an axis. An open face takes a bit that the other end leaves free.
inline Mirrors mirror_of(const Grid& grid, int axis, int side) {
  const Boundary wall = grid.boundaries[axis][side];
  const bool pec_is_taken = wall == Boundary::open && grid.boundaries[axis][1 - side] == Boundary::pec;
  return mirror_of(axis, pec_is_taken ? Boundary::pmc : wall);
}

struct AxisLink {
  int target, source;  ///< stored positions, each on its own rank
  int distance;        ///< of a pair in the mass matrix; else 0
  Mirrors mirrors;
  bool identity;  ///< the source is the target itself, not an image of it
};

/// The links from the ranks at `source_place` along `axis` to those at `target_place`.
std::vector<AxisLink> axis_links(const Domain& domain, HaloTask task, int axis, int target_place,
                                 int source_place);

}  // namespace semipic
