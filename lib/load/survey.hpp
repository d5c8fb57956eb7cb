// What a case will load, found without loading it. A box too large to visit whole is sampled evenly, so the
// cost is bounded on any grid.
#pragma once

#include <cmath>
#include <cstdint>
#include <string>
#include <vector>

#include "lib/case/case.hpp"

namespace semipic {

inline double norm(const Real3& v) { return std::hypot(v.x, v.y, v.z); }

/// About the rms of one component of v, at rest. With relativity it stays below that of light's.
inline double velocity_spread(const Problem& problem, double thermal_speed) {
  return thermal_speed / (problem.scheme.relativistic ? std::sqrt(1 + 3 * thermal_speed * thermal_speed) : 1);
}

struct SpeciesSurvey {
  std::uint64_t particles = 0;
  std::uint64_t occupied_cells = 0;
  double charge = 0;  ///< signed, in all
  double peak_density = 0;
  Real3 peak_drift;  ///< of each component; for listed particles, the velocity of the fastest
  Real3 peak_thermal_speed;
  bool estimated = false;      ///< the density was sampled in only some of the cells
  bool exceeds_light = false;  ///< and a warning says so
  double peak_speed = 0;       ///< with relativity: of the drift, where the species has particles
  double fastest = 0;          ///< about the greatest speed that a classical loading gives
};

struct Survey {
  std::vector<SpeciesSurvey> species;
  std::uint64_t particles = 0;
  double particles_per_cell = 0;  ///< all species, over the cells that hold any: for Workload
  double peak_b = 0;              ///< B_external included
  std::vector<std::string> warnings;
};

/// Throws BadInput for a profile that is not finite, and for a negative density or thermal speed. It leaves
/// out what comes from an `initial_state`.
Survey survey_case(const Case& setup);

/// The share of the particles that leave a box of `cells` in a step, through the faces of the `open` axes.
double leaving_share(const Problem& problem, const Survey& survey, Int3 cells, Vec3<bool> open);
/// The same for those that leave their cell.
double leaving_share(const Problem& problem, const Survey& survey);
/// The most cells that a species crosses in a step, among those that drift at over `mach` times their thermal
/// speed. Such a species bunches, or moves into empty cells.
double cells_drifted(const Problem& problem, const Survey& survey, double mach);

struct Population {
  std::uint64_t particles = 0;
  std::uint64_t occupied_bins = 0;  ///< cells that hold particles, summed over the species
};

/// The particles loaded into the box of `cells` cells from cell `first`.
Population population_of(const Case& setup, Int3 first, Int3 cells);

}  // namespace semipic
