// A box of cells, or an even sample of one, and the points at which profiles are evaluated in it.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "lib/core/box.hpp"
#include "lib/core/grid.hpp"

namespace semipic {

/// Every combination of these x, y and z.
using Points = std::array<std::vector<double>, 3>;

class CellRange {
 public:
  CellRange(Int3 first, Int3 count) : start_(vec_cast<double>(first) + Real3{0.5, 0.5, 0.5}), count_(count) {}

  Int3 count() const { return count_; }
  std::int64_t size() const { return product(count_); }
  /// The global index of the range's cell `i` along an axis.
  int cell(int axis, int i) const { return static_cast<int>(start_[axis] + i * step_[axis]); }
  Int3 first() const { return {cell(0, 0), cell(1, 0), cell(2, 0)}; }

  /// At most about `most` cells, spread from end to end, and one along each axis that is not `varying`.
  CellRange thinned(Vec3<bool> varying, std::int64_t most) const;
  /// Pieces of at most `most` cells that follow one another with x fastest.
  std::vector<CellRange> split(std::int64_t most) const;
  /// For each cell in turn, the coordinates at these `fractions` of its width.
  Points points(const Grid& grid, const std::vector<double>& fractions) const;

 private:
  Real3 start_;
  Real3 step_{1, 1, 1};
  Int3 count_;
};

}  // namespace semipic
