// The mass matrix as a plain sparse matrix: a 3 x 3 block for each ordered pair of nearby nodes in the box.
#pragma once

#include <array>
#include <vector>

#include "reference/mesh.hpp"

namespace semipic::reference {

/// Row by row.
using Matrix3 = std::array<Real3, 3>;

inline Real3 times(const Matrix3& m, Real3 v) { return {dot(m[0], v), dot(m[1], v), dot(m[2], v)}; }

class MassMatrix {
 public:
  /// Starts as zeros.
  MassMatrix(const Grid& grid, Shape shape);

  /// Couples E at `column` to J at `row`. One particle must be able to touch both nodes.
  Matrix3& operator()(Int3 row, Int3 column) { return blocks_[index(row, column)]; }
  const Matrix3& operator()(Int3 row, Int3 column) const { return blocks_[index(row, column)]; }

  /// Calls `visit(column, block)` once for each node that is coupled to `row`.
  template <class Visit>
  void for_each_in_row(Int3 row, const Visit& visit) const {
    const Matrix3* block = &blocks_[row_start(row)];
    for_each_point(width_, [&](Int3 place) {
      visit(Int3{column_at(0, row.x, place.x), column_at(1, row.y, place.y), column_at(2, row.z, place.z)},
            *block++);
    });
  }

  /// M e
  HostField apply(const HostField& e) const;

 private:
  int column_at(int axis, int row, int place) const {
    const int column = first_column_[axis][row] + place;
    return column < nodes_[axis] ? column : column - nodes_[axis];
  }
  int place_of(int axis, int row, int column) const {
    const int place = column - first_column_[axis][row];
    return place >= 0 ? place : place + nodes_[axis];
  }
  std::size_t row_start(Int3 row) const {
    return ((static_cast<std::size_t>(row.x) * nodes_.y + row.y) * nodes_.z + row.z) * product(width_);
  }
  std::size_t index(Int3 row, Int3 column) const {
    const Int3 place{place_of(0, row.x, column.x), place_of(1, row.y, column.y),
                     place_of(2, row.z, column.z)};
    return row_start(row) + (place.x * width_.y + place.y) * width_.z + place.z;
  }

  Int3 nodes_;
  /// Along each axis, a row holds `width_` consecutive columns, from `first_column_[axis][row]`.
  Int3 width_;
  std::array<std::vector<int>, 3> first_column_;
  std::vector<Matrix3> blocks_;
};

}  // namespace semipic::reference
