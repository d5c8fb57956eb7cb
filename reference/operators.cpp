#include "reference/operators.hpp"

#include <cstdlib>

namespace semipic::reference {
namespace {

/// Calls `visit(cell, node, gradient)` for the 8 corners of every cell. The gradient of a nodal f at the
/// cell's centre is the sum of `gradient` f(node).
template <class Visit>
void for_each_corner(const Grid& grid, const Visit& visit) {
  const Real3 spacing = grid.spacing();
  const Real3 slope{0.25 / spacing.x, 0.25 / spacing.y, 0.25 / spacing.z};
  const Int3 nodes = grid.nodes();
  for_each_point(grid.cells, [&](Int3 cell) {
    for_each_point({2, 2, 2}, [&](Int3 corner) {
      Int3 node = cell + corner;
      Real3 gradient;
      for (int axis = 0; axis < 3; ++axis) {
        if (node[axis] == nodes[axis]) node[axis] = 0;
        // Nothing varies along a one-cell ring; saying so spares the round-off of f - f.
        if (nodes[axis] > 1) gradient[axis] = corner[axis] == 1 ? slope[axis] : -slope[axis];
      }
      visit(cell, node, gradient);
    });
  });
}

double filter_weight(const Smoothing& smoothing, Int3 step) {
  const int distance = std::abs(step.x) + std::abs(step.y) + std::abs(step.z);
  if (smoothing.stencil == 27) return 1.0 / (8 << distance);
  return distance == 0 ? smoothing.alpha : distance == 1 ? (1 - smoothing.alpha) / 6 : 0;
}

HostField filtered_once(const Problem& problem, const HostField& field) {
  const auto sign = [&](const Image& image, int i) {
    return field.components == 1 ? image.charge : image.electric[i];
  };
  HostField result(field.extent, field.components);
  for_each_point(field.extent, [&](Int3 node) {
    const Image centre = fold(problem.grid, node);
    for_each_point({-1, -1, -1}, {2, 2, 2}, [&](Int3 step) {
      const double weight = filter_weight(problem.smoothing, step);
      if (weight == 0) return;
      const Image other = fold(problem.grid, node + step);
      for (int i = 0; i < field.components; ++i) {
        result(i, node) += sign(centre, i) * weight * sign(other, i) * field(i, other.node);
      }
    });
  });
  return result;
}

}  // namespace

HostField curl(const Grid& grid, const HostField& e) {
  HostField result(grid.cells, 3);
  for_each_corner(grid, [&](Int3 cell, Int3 node, Real3 gradient) {
    add_at(result, cell, cross(gradient, vector_at(e, node)));
  });
  return result;
}

HostField adjoint_curl(const Grid& grid, const HostField& b) {
  HostField result(grid.nodes(), 3);
  for_each_corner(grid, [&](Int3 cell, Int3 node, Real3 gradient) {
    add_at(result, node, grid.cell_volume() / node_volume(grid, node) * cross(vector_at(b, cell), gradient));
  });
  return pinned(grid, result);
}

HostField divergence(const Grid& grid, const HostField& e) {
  HostField result(grid.cells, 1);
  for_each_corner(grid, [&](Int3 cell, Int3 node, Real3 gradient) {
    result(0, cell) += dot(gradient, vector_at(e, node));
  });
  return result;
}

HostField gradient(const Grid& grid, const HostField& scalar) {
  HostField result(grid.nodes(), 3);
  for_each_corner(grid, [&](Int3 cell, Int3 node, Real3 slope) {
    add_at(result, node, -grid.cell_volume() / node_volume(grid, node) * scalar(0, cell) * slope);
  });
  return pinned(grid, result);
}

HostField average_to_nodes(const Grid& grid, const HostField& b) {
  HostField result(grid.nodes(), 3);
  for_each_corner(grid, [&](Int3 cell, Int3 node, Real3 /*gradient*/) {
    add_at(result, node, grid.cell_volume() / (8 * node_volume(grid, node)) * vector_at(b, cell));
  });
  return result;
}

HostField average_to_cells(const Grid& grid, const HostField& scalar) {
  HostField result(grid.cells, 1);
  for_each_corner(grid,
                  [&](Int3 cell, Int3 node, Real3 /*gradient*/) { result(0, cell) += scalar(0, node) / 8; });
  return result;
}

HostField smoothed(const Problem& problem, HostField field) {
  for (int pass = 0; pass < problem.smoothing.passes; ++pass) field = filtered_once(problem, field);
  return field;
}

HostField smoothed_on_centres(const Problem& problem, HostField field, int passes) {
  for (int pass = 0; pass < passes; ++pass) {
    HostField result(field.extent, field.components);
    for_each_point(field.extent, [&](Int3 cell) {
      for_each_point({-1, -1, -1}, {2, 2, 2}, [&](Int3 step) {
        const CellImage other = fold_cell(problem.grid, cell + step);
        for (int i = 0; i < field.components; ++i) {
          const double sign = field.components == 1 ? other.charge : other.magnetic[i];
          result(i, cell) += filter_weight(problem.smoothing, step) * sign * field(i, other.cell);
        }
      });
    });
    field = result;
  }
  return field;
}

}  // namespace semipic::reference
