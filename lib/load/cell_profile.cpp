// Tests the interpolation of a formula against its values just inside each cell's corners.
#include "lib/load/cell_profile.hpp"

#include <algorithm>
#include <cmath>

namespace semipic {
namespace {

/// Far above the round-off of a step that is meant to lie on a face.
constexpr double probe_inset = 1e-6;
/// The error allowed at the corners, where it is largest, as a share of the cell's largest value.
constexpr double interpolation_tolerance = 0.02;

Samples checked_samples(const Formula& formula, Sign sign, const Points& points) {
  Samples samples = ScalarProfile(formula).sample(points);
  if (sign == Sign::any) return samples;
  for_each_point_by_row(samples.extent, [&](Int3 point) {
    if (samples(point) >= 0) return;
    refuse_value(formula, samples(point), {points[0][point.x], points[1][point.y], points[2][point.z]});
  });
  return samples;
}

}  // namespace

Points gauss_points(const Grid& grid, const CellRange& cells) {
  return cells.points(grid, {gauss_inset, 1 - gauss_inset});
}

ProfileView view_of(const Samples& samples, const double* values) {
  return {samples.values.size() > 1 ? values : nullptr, samples.stride, samples.values[0]};
}

CellProfile::CellProfile(const Formula& formula, Sign sign, const Grid& grid, const CellRange& cells)
    : samples_(checked_samples(formula, sign, gauss_points(grid, cells))) {
  const Samples probes = checked_samples(formula, sign, cells.points(grid, {probe_inset, 1 - probe_inset}));
  peak_ = std::max(samples_.peak(), probes.peak());
  Int3 count;
  std::int64_t size = 1;
  for (int axis = 0; axis < 3; ++axis) {
    count[axis] = formula.uses[axis] ? cells.count()[axis] : 1;
    stride_[axis] = formula.uses[axis] ? size : 0;
    size *= count[axis];
  }
  verdicts_.resize(size);
#pragma omp parallel for collapse(2) if (size >= 1024)
  for (int z = 0; z < count.z; ++z) {
    for (int y = 0; y < count.y; ++y) {
      Verdict* const row = &verdicts_[y * stride_.y + z * stride_.z];
      for (int x = 0; x < count.x; ++x) row[x] = judge({x, y, z}, probes, sign);
    }
  }
}

CellProfile::Verdict CellProfile::judge(Int3 cell, const Samples& probes, Sign sign) const {
  Verdict verdict;
  double largest = 0;
  for_each_point_by_row({2, 2, 2}, [&](Int3 corner) {
    const Int3 point = 2 * cell + corner;
    verdict.nonzero += static_cast<int>(samples_(point) != 0) + static_cast<int>(probes(point) != 0);
    largest = std::max(largest, std::abs(probes(point)));
  });
  if (verdict.nonzero == 0) return verdict;
  const ProfileView interpolated = view_of(samples_, samples_.values.data());
  for_each_point_by_row({2, 2, 2}, [&](Int3 corner) {
    const double guess = interpolated(cell, vec_cast<double>(corner));
    const double truth = probes(2 * cell + corner);
    // An interpolant that is positive at the corners is so throughout the cell.
    const bool touches_zero = sign == Sign::non_negative && std::min(guess, truth) <= 0;
    verdict.rough |= touches_zero || std::abs(guess - truth) > interpolation_tolerance * largest;
  });
  return verdict;
}

}  // namespace semipic
