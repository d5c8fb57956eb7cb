#include "reference/mesh.hpp"

#include <stdexcept>

namespace semipic::reference {
namespace {

/// The signs are those of E. B has them the other way round, and a charge has the tangential one.
struct AxisImage {
  int node;
  double tangential = 1;
  double normal = 1;
};

AxisImage fold_along(const Grid& grid, int axis, int node) {
  const int last = grid.cells[axis];
  if (grid.periodic(axis)) return {(node % last + last) % last};

  AxisImage image{node};
  double nothing = 0;
  const auto odd_part = [&]() -> double& {
    switch (grid.boundaries[axis][image.node <= 0 ? 0 : 1]) {
      case Boundary::pec:
        return image.tangential;
      case Boundary::pmc:
        return image.normal;
      case Boundary::open:
        return nothing;
      case Boundary::periodic:
        break;
    }
    throw std::logic_error("an axis is periodic at one end only");
  };
  while (image.node < 0 || image.node > last) {
    odd_part() *= -1;
    image.node = image.node < 0 ? -image.node : 2 * last - image.node;
  }
  if (image.node == 0 || image.node == last) odd_part() = 0;
  return image;
}

}  // namespace

void add_scaled(HostField& y, double a, const HostField& x) {
  for (std::size_t i = 0; i < y.values.size(); ++i) y.values[i] += a * x.values[i];
}

Image fold(const Grid& grid, Int3 node) {
  const AxisImage x = fold_along(grid, 0, node.x);
  const AxisImage y = fold_along(grid, 1, node.y);
  const AxisImage z = fold_along(grid, 2, node.z);
  return {.node = {x.node, y.node, z.node},
          .electric = {x.normal * y.tangential * z.tangential, x.tangential * y.normal * z.tangential,
                       x.tangential * y.tangential * z.normal},
          .magnetic = {x.tangential * y.normal * z.normal, x.normal * y.tangential * z.normal,
                       x.normal * y.normal * z.tangential},
          .charge = x.tangential * y.tangential * z.tangential};
}

CellImage fold_cell(const Grid& grid, Int3 cell) {
  CellImage image{cell};
  for (int axis = 0; axis < 3; ++axis) {
    const int cells = grid.cells[axis];
    int& i = image.cell[axis];
    if (grid.periodic(axis)) i = (i % cells + cells) % cells;
    while (i < 0 || i >= cells) {
      const Boundary wall = grid.boundaries[axis][i < 0 ? 0 : 1];
      if (wall != Boundary::pmc) image.charge *= -1;
      for (int c = 0; c < 3; ++c)
        image.magnetic[c] *= wall == (c == axis ? Boundary::pec : Boundary::pmc) ? -1 : 1;
      i = (i < 0 ? 0 : 2 * cells) - 1 - i;
    }
  }
  return image;
}

double node_volume(const Grid& grid, Int3 node) {
  double volume = grid.cell_volume();
  for (int axis = 0; axis < 3; ++axis) {
    if (!grid.periodic(axis) && (node[axis] == 0 || node[axis] == grid.cells[axis])) volume /= 2;
  }
  return volume;
}

HostField pinned(const Grid& grid, HostField e) {
  for_each_point(grid.nodes(), [&](Int3 node) {
    const Real3 sign = fold(grid, node).electric;
    for (int i = 0; i < 3; ++i) {
      if (sign[i] == 0) e(i, node) = 0;
    }
  });
  return e;
}

}  // namespace semipic::reference
