// The physics that stays fixed through a run. Units: Gaussian, c = 1, lengths in d_i, times in 1/w_pi.
#pragma once

#include <string>
#include <vector>

#include "lib/core/grid.hpp"

namespace semipic {

enum class Shape { cic, tsc };

struct Smoothing {
  int stencil = 7;  ///< 7 or 27
  int passes = 0;
  double alpha = 0.5;  ///< centre weight of the 7-point filter
};

struct Species {
  std::string name;
  double charge_to_mass = 1;
};

struct Problem {
  Grid grid;
  double dt = 1;
  double theta = 0.5;
  Shape shape = Shape::cic;
  Smoothing smoothing;
  Real3 b_external;  ///< felt by particles only, and not counted in the energy
  std::vector<Species> species;
};

}  // namespace semipic
