// The constants of the field equations, with h = theta dt.
#pragma once

#include <algorithm>
#include <numbers>

#include "lib/core/problem.hpp"

namespace semipic {

struct Coefficients {
  Real3 curl;     ///< h / (4 dx)
  double plasma;  ///< 4 pi h
};

inline Coefficients coefficients_of(const Problem& problem) {
  const double h = problem.theta * problem.dt;
  const Real3 dx = problem.grid.spacing();
  return {{h / (4 * dx.x), h / (4 * dx.y), h / (4 * dx.z)}, 4 * std::numbers::pi * h};
}

/// The largest eigenvalue of h^2 C'C: (2 h / dx)^2 along the finest axis on which a field can vary.
inline double curl_curl_norm(const Problem& problem) {
  const Real3 k = coefficients_of(problem).curl;
  double norm = 0;
  for (int axis = 0; axis < 3; ++axis) {
    if (problem.grid.nodes()[axis] > 1) norm = std::max(norm, 64 * k[axis] * k[axis]);
  }
  return norm;
}

}  // namespace semipic
