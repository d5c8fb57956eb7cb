// The deposits that `scheme.gauss = "displace"` needs, under any sort: the charge on the cell centres, with
// the B-spline one order above W, and the electrons' charge on the nodes.
//
// A cell's binned particles are summed in parts, and each mesh point then collects from the parts around it.
// That takes no atomic addition, so the sums are as repeatable as the order of the particles.
#pragma once

#include <algorithm>

#include "lib/comm/context.hpp"
#include "lib/data/state.hpp"
#include "lib/exec/kernels.hpp"

namespace semipic {

/// The lists of one deposit, kept from step to step.
struct CellParts {
  /// In one part. A mesh point collects its parts one by one, so a large store has longer ones.
  static Slot most_particles(double all) { return static_cast<Slot>(std::clamp(all / 16384, 512.0, 8192.0)); }

  Array<Slot> first;  ///< by cell, and one more
  Array<Slot> cell;   ///< by part
  Array<double> sums;

  /// For `semipic check`.
  static double bytes(const Layout& layout, Shape shape, double occupied_cells, double particles);
};

struct CentreChargeKernels : KernelTable {
  /// Replaces every stored point of the two FP64 fields by this rank's sum, which a halo has yet to complete.
  virtual void deposit(const Problem& problem, const Particles& particles, CellParts& parts, Field& centres,
                       Field& electrons) const = 0;
  /// Adds what particles would deposit that fill this rank's cells with a uniform density.
  virtual void add_uniform(Executor& exec, Shape shape, double density, Field& centres) const = 0;
};

}  // namespace semipic
