#include "lib/data/layout.hpp"

#include "lib/physics/mass_stencil.hpp"

namespace semipic {
namespace {

Edge edge_at(Boundary boundary, bool at_end_of_box) {
  return at_end_of_box ? detail::field_boundary(boundary).edge : Edge::neighbour;
}

}  // namespace

Layout make_layout(const Grid& grid, Shape shape, Int3 first, Int3 cells, bool self_exchange) {
  Layout layout{first, cells, cells, {}, cells, {}, {}};
  for (int axis = 0; axis < 3; ++axis) {
    const bool whole_ring = grid.periodic(axis) && cells[axis] == grid.cells[axis];
    if (whole_ring && !(self_exchange && cells[axis] >= reach_of(shape))) continue;
    layout.low[axis] = edge_at(grid.boundaries[axis][0], first[axis] == 0);
    layout.high[axis] = edge_at(grid.boundaries[axis][1], first[axis] + cells[axis] == grid.cells[axis]);
    if (is_wall(layout.high[axis])) ++layout.nodes[axis];
    layout.ghost[axis] = reach_of(shape);
    layout.extent[axis] = cells[axis] + 1 + 2 * layout.ghost[axis];
  }
  return layout;
}

}  // namespace semipic
