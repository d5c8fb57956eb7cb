// The initial magnetic field as a function of position, and the currents and drifts that follow from it.
#pragma once

#include <array>

#include "lib/load/scalar_profile.hpp"

namespace semipic {

using Components = std::array<ScalarProfile, 3>;

Components components_of(const VectorProfile& vector, const Grid& grid);

/// B + curl A, to second order in the cell size.
Components magnetic_profile(const Case& setup);

/// The derivative across one cell, as the mesh sees it: 0 along a periodic axis of one cell.
ScalarProfile mesh_derivative(const ScalarProfile& profile, int axis, const Grid& grid);

/// The part of a species' drift that is not a formula: its modes, and its share of Ampere's law.
class Flow {
 public:
  Flow(const Case& setup, int species);

  std::array<Samples, 3> sample(const Points& points) const;

 private:
  Components waves_;
  Components flux_;  ///< density times drift
  ScalarProfile density_;
};

}  // namespace semipic
