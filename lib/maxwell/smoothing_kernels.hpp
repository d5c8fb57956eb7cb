// The kernels of the Sweeper.
#pragma once

#include "lib/exec/kernels.hpp"
#include "lib/maxwell/mesh.hpp"

namespace semipic {

struct SmoothingKernels : KernelTable {
  /// Three components at the owned nodes, with zeros where a wall pins E.
  virtual void copy_unpinned(Executor& exec, const Sweep& sweep, Planes from, Planes to) const = 0;
  /// Smooths three planes, or a single one in FP64. It does one pass, or two as DoubleStarFilter.
  virtual void smooth(Executor& exec, const Sweep& sweep, const Smoothing& smoothing, int planes, Planes from,
                      Planes to) const = 0;
};

}  // namespace semipic
