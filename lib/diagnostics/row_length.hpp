// How many values a diagnostic yields at each step, found without making it. Counts that no integer could
// hold must still be refused, so they are doubles.
#pragma once

#include "lib/core/problem.hpp"
#include "lib/diagnostics/request.hpp"

namespace semipic {

inline double row_length(FieldEnergyRequest /*request*/, const Problem& /*problem*/) { return 6; }

/// Momentum has a vector for the total, the field and each species; the others have two for each species.
inline double row_length(BulkRequest request, const Problem& problem) {
  const auto species = static_cast<double>(problem.species.size());
  return 3 * (request == BulkRequest::momentum ? 2 + species : 2 * species);
}

inline double row_length(const ProjectionRequest& request, const Problem& problem) {
  auto values = static_cast<double>(request.quantities.size());
  double parts = 1;  // real, or real and imaginary
  for (int axis = 0; axis < 3; ++axis) {
    const AxisReduction& reduction = request.axes[axis];
    if (reduction.kind == AxisReduction::Kind::keep) {
      const int kept = (problem.grid.nodes()[axis] - 1) / reduction.stride + 1;
      values *= kept;
    } else if (reduction.kind == AxisReduction::Kind::fourier) {
      values *= static_cast<double>(reduction.modes.size());
      parts = 2;
    }
  }
  return values * parts;
}

inline double row_length(const HistogramRequest& request, const Problem& /*problem*/) {
  auto values = static_cast<double>(request.species.size());
  for (const HistogramAxis& axis : request.axes) values *= axis.bins;
  return values;
}

}  // namespace semipic
