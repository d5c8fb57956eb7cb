// The weights that turn the points along one axis into a mean, a slice, Fourier modes or a subset.
#pragma once

#include <complex>
#include <string>
#include <vector>

#include "lib/core/grid.hpp"
#include "lib/diagnostics/request.hpp"

namespace semipic {

/// One result along the axis.
struct AxisRow {
  struct Term {
    int point;  ///< global
    std::complex<double> weight;
  };
  std::string subscript;  ///< `[i]` for a kept point or a mode; otherwise empty
  std::vector<Term> terms;
};

std::vector<AxisRow> axis_rows(const Grid& grid, Location location, int axis, const AxisReduction& reduction);

}  // namespace semipic
