// Thinning and splitting ranges of cells.
#include "lib/load/cell_range.hpp"

#include <algorithm>

namespace semipic {

CellRange CellRange::thinned(Vec3<bool> varying, std::int64_t most) const {
  constexpr int fewest = 3;
  CellRange thin = *this;
  Int3& count = thin.count_;
  for (int axis = 0; axis < 3; ++axis) count[axis] = varying[axis] ? count[axis] : 1;
  while (thin.size() > most) {
    int& longest = count[count.x >= std::max(count.y, count.z) ? 0 : count.y >= count.z ? 1 : 2];
    if (longest <= fewest) break;
    longest = std::max(fewest, longest - 1 - longest / 8);
  }
  for (int axis = 0; axis < 3; ++axis) {
    if (count[axis] > 1) thin.step_[axis] *= (count_[axis] - 1.0) / (count[axis] - 1);
  }
  return thin;
}

std::vector<CellRange> CellRange::split(std::int64_t most) const {
  Int3 piece;
  Int3 pieces;
  for (int axis = 0; axis < 3; ++axis) {
    piece[axis] = static_cast<int>(std::clamp<std::int64_t>(most, 1, count_[axis]));
    pieces[axis] = (count_[axis] - 1) / piece[axis] + 1;
    most /= count_[axis];
  }
  std::vector<CellRange> parts;
  for_each_point_by_row(pieces, [&](Int3 number) {
    CellRange& part = parts.emplace_back(*this);
    for (int axis = 0; axis < 3; ++axis) {
      const int skipped = number[axis] * piece[axis];
      part.start_[axis] += skipped * step_[axis];
      part.count_[axis] = std::min(piece[axis], count_[axis] - skipped);
    }
  });
  return parts;
}

Points CellRange::points(const Grid& grid, const std::vector<double>& fractions) const {
  Points points;
  const Real3 spacing = grid.spacing();
  for (int axis = 0; axis < 3; ++axis) {
    for (int i = 0; i < count_[axis]; ++i) {
      for (const double fraction : fractions)
        points[axis].push_back((cell(axis, i) + fraction) * spacing[axis]);
    }
  }
  return points;
}

}  // namespace semipic
