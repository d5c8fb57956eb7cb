// The kernels behind species_moments.hpp.
#pragma once

#include "lib/data/field.hpp"
#include "lib/data/particles.hpp"
#include "lib/exec/kernels.hpp"

namespace semipic {

struct SpeciesMomentKernels : KernelTable {
  /// Adds the sums of q, q v and q v v, times W / `volume`.
  virtual void deposit(Executor& exec, const Particles& particles, int species, double volume,
                       Field& moments) const = 0;
  /// Turns the summed q v v into the pressure.
  virtual void remove_flow(Executor& exec, double charge_to_mass, Field& moments) const = 0;
};

}  // namespace semipic
