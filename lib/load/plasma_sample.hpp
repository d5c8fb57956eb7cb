// The species of a case in an even selection of its cells, for the warnings that compare them point by point.
#pragma once

#include <vector>

#include "lib/load/scalar_profile.hpp"

namespace semipic::detail {

/// Cells visited for a figure that only informs, or warns.
inline constexpr std::int64_t most_glanced_cells = std::int64_t{1} << 15;

struct SpeciesSample {
  int index;  ///< in the case
  Samples density;
  std::vector<Samples> drifts, thermal_speeds;  ///< by component

  Real3 drift(Int3 point) const { return {drifts[0](point), drifts[1](point), drifts[2](point)}; }
  Real3 thermal_speed(Int3 point) const {
    return {thermal_speeds[0](point), thermal_speeds[1](point), thermal_speeds[2](point)};
  }
};

struct PlasmaSample {
  /// At one of the loader's points in each cell. Listed species are left out.
  explicit PlasmaSample(const Case& setup);

  Int3 extent;
  std::vector<SpeciesSample> species;
  /// The points where the plasma is dense enough to matter.
  std::vector<Int3> points;
};

}  // namespace semipic::detail
