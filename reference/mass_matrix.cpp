#include "reference/mass_matrix.hpp"

#include <algorithm>

namespace semipic::reference {

MassMatrix::MassMatrix(const Grid& grid, Shape shape) : nodes_(grid.nodes()) {
  const int reach = shape == Shape::cic ? 1 : 2;
  for (int axis = 0; axis < 3; ++axis) {
    const int nodes = nodes_[axis];
    width_[axis] = std::min(2 * reach + 1, nodes);
    for (int row = 0; row < nodes; ++row) {
      first_column_[axis].push_back(grid.periodic(axis) ? (row - reach + 2 * nodes) % nodes
                                                        : std::clamp(row - reach, 0, nodes - width_[axis]));
    }
  }
  blocks_.resize(product(nodes_) * product(width_));
}

HostField MassMatrix::apply(const HostField& e) const {
  HostField current(nodes_, 3);
  for_each_point(nodes_, [&](Int3 row) {
    Real3 sum;
    for_each_in_row(row, [&](Int3 column, const Matrix3& m) { sum = sum + times(m, vector_at(e, column)); });
    add_at(current, row, sum);
  });
  return current;
}

}  // namespace semipic::reference
