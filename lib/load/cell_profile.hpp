// A species' formula sampled in a range of cells, with a verdict on each cell: can it be interpolated there?
#pragma once

#include <cstdint>
#include <vector>

#include "lib/load/profile_view.hpp"
#include "lib/load/scalar_profile.hpp"

namespace semipic {

enum class Sign { any, non_negative };

/// The most cells to sample at once, which bounds the host memory.
inline constexpr std::int64_t most_sampled_cells = 1 << 16;

Points gauss_points(const Grid& grid, const CellRange& cells);
/// Of samples at Gauss points, which have been copied to `values`.
ProfileView view_of(const Samples& samples, const double* values);

class CellProfile {
 public:
  /// Throws BadInput for a value that is not finite, or has the wrong sign.
  CellProfile(const Formula& formula, Sign sign, const Grid& grid, const CellRange& cells);

  /// At the Gauss points.
  const Samples& samples() const { return samples_; }
  double peak() const { return peak_; }
  /// The share of a cell's samples that are not 0. Cells count from the range's first.
  double filled(Int3 cell) const { return verdict(cell).nonzero / double{samples_per_cell}; }
  /// True where a step or a sharp bend lies in the cell, so that each particle must evaluate the formula.
  bool rough(Int3 cell) const { return verdict(cell).rough; }

 private:
  /// Eight Gauss points, and eight probes just inside the corners.
  static constexpr int samples_per_cell = 16;

  struct Verdict {
    std::uint8_t nonzero = 0;
    bool rough = false;
  };

  const Verdict& verdict(Int3 cell) const { return verdicts_[dot(vec_cast<std::int64_t>(cell), stride_)]; }
  Verdict judge(Int3 cell, const Samples& probes, Sign sign) const;

  Samples samples_;
  double peak_ = 0;
  Vec3<std::int64_t> stride_;
  std::vector<Verdict> verdicts_;
};

}  // namespace semipic
