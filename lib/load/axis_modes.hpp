// The waves along one axis that a cell-centred charge or potential consists of. They are odd about a PEC wall
// and even about a PMC wall, so every stencil of the mesh acts on each alone.
#pragma once

#include <complex>
#include <span>
#include <vector>

#include "lib/core/grid.hpp"

namespace semipic::detail {

/// An orthogonal transform of any length, in N log N operations: Hartley's on a periodic axis, and a sine or
/// cosine transform between walls.
class AxisModes {
 public:
  AxisModes(const Grid& grid, int axis);

  /// k dx.
  double wavenumber(int mode) const;
  /// Each takes lines of the axis's length, one after another, and works in place on every thread.
  void to_modes(std::span<double> lines) const { transform(lines, cell_factors_, mode_factors_); }
  void to_cells(std::span<double> lines) const { transform(lines, mode_factors_, cell_factors_); }

 private:
  using Factors = std::vector<std::complex<double>>;

  void transform(std::span<double> lines, const Factors& before, const Factors& after) const;

  bool periodic_;
  double first_mode_ = 0;  ///< in half waves across the box
  Factors cell_factors_, mode_factors_, chirp_spectrum_, roots_;
};

}  // namespace semipic::detail
