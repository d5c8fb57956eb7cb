// The particles' part of the totals.
#pragma once

#include "lib/data/particles.hpp"
#include "lib/exec/kernels.hpp"

namespace semipic {

/// One pass sums this many species.
inline constexpr int species_per_pass = 4;
/// Each pass yields the sum of q v^2 for each of its species, and then their number of particles.
inline constexpr int sums_per_pass = species_per_pass + 1;

struct KineticKernels : KernelTable {
  virtual void sum_species(Particles& particles, int first_species, double* sums) const = 0;
};

}  // namespace semipic
