// Sums and differences between the nodes and the cell centres, in FP64, for kernels that run once a step.
#pragma once

#include "lib/maxwell/site.hpp"

namespace semipic::detail {

using Point = NodeSite<OneLane<double>>;

/// Where the eight points around a point begin.
enum Around { cells_around_node = -1, nodes_around_cell = 0 };

/// Over eight points: their sum, and along each axis the upper four minus the lower four.
struct Cube {
  double sum;
  Real3 rise;
};

template <Around low, class T>
SEMIPIC_HD Cube cube(const Point& point, const T* field, int component) {
  const T* plane = field + component * point.mesh.stored();
  double sum[2][2];
  double rise[2][2];
  SEMIPIC_UNROLL
  for (int row = 0; row < 4; ++row) {
    const T* values = plane + point.row(low + row % 2, low + row / 2);
    const double lower = point.at<low>(values);
    const double upper = point.at<low + 1>(values);
    sum[row / 2][row % 2] = lower + upper;
    rise[row / 2][row % 2] = upper - lower;
  }
  return {
      (sum[0][0] + sum[0][1]) + (sum[1][0] + sum[1][1]),
      {(rise[0][0] + rise[0][1]) + (rise[1][0] + rise[1][1]),
       (sum[0][1] - sum[0][0]) + (sum[1][1] - sum[1][0]), (sum[1][0] - sum[0][0]) + (sum[1][1] - sum[0][1])}};
}

/// h times the curl (TPIC Eq. 10), for k = h / (4 dx). Cells to nodes, it is the adjoint of nodes to cells.
template <Around low, class T>
SEMIPIC_HD Real3 curl(const Point& point, const T* field, Real3 k) {
  const Real3 x = cube<low>(point, field, 0).rise;
  const Real3 y = cube<low>(point, field, 1).rise;
  const Real3 z = cube<low>(point, field, 2).rise;
  return {k.y * z.y - k.z * y.z, k.z * x.z - k.x * z.x, k.x * y.x - k.y * x.y};
}

/// At a cell's centre, for k = 1 / (4 dx).
template <class T>
SEMIPIC_HD double divergence(const Point& point, const T* field, Real3 k) {
  double sum = 0;
  SEMIPIC_UNROLL
  for (int c = 0; c < 3; ++c) sum += k[c] * cube<nodes_around_cell>(point, field, c).rise[c];
  return sum;
}

}  // namespace semipic::detail
