// What the kernels need to know of each species.
#pragma once

#include <vector>

#include "lib/core/problem.hpp"

namespace semipic::cpu {

/// beta = (q/m) dt / 2, by species.
inline std::vector<double> betas_of(const Problem& problem) {
  std::vector<double> betas;
  betas.reserve(problem.species.size());
  for (const Species& species : problem.species) betas.push_back(species.charge_to_mass * problem.dt / 2);
  return betas;
}

}  // namespace semipic::cpu
