// Compares particles with the reference's, and checks the order in which a sort has left them.
#pragma once

#include <vector>

#include "experiments/app/verify/deviation.hpp"
#include "lib/step/simulation.hpp"

namespace semipic::verify {

/// In order of id.
using Records = std::vector<ParticleRecord>;

/// A fault unless the same particles are there, each with its species and charge, and inside the box.
Deviation census_deviation(const Problem& problem, const Records& actual, const Records& expected);

/// A fault unless this rank's bins are what the sort's entry promises.
Deviation grouping_deviation(const Simulation& simulation);

struct MotionDeviation {
  Deviation velocity;  ///< relative to |v| + |beta| e_largest
  Deviation position;  ///< in cells, relative to 1 plus the cells that this speed covers in a step
};

/// For particles that pass the census. Within `position_tolerance` of a wall, a particle may or may not have
/// bounced yet.
MotionDeviation motion_deviation(const Problem& problem, const Records& actual, const Records& expected,
                                 double e_largest, double position_tolerance);

/// The least distance of any particle from a wall, in cells.
double wall_clearance(const Problem& problem, const Records& particles);

}  // namespace semipic::verify
