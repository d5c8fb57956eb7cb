// The kernels of the field operator. `e` has filled ghosts; `x` is the same vector before pinning.
#pragma once

#include "lib/exec/kernels.hpp"
#include "lib/maxwell/coefficients.hpp"
#include "lib/maxwell/mesh.hpp"

namespace semipic {

struct OperatorKernels : KernelTable {
  virtual void pack(Executor& exec, const Field& mass, Shape shape, const PackedMass& packed) const = 0;
  /// Writes FieldOperator::plasma, from `scale` times each node's own block.
  virtual void lump(Executor& exec, const Mesh& mesh, const PackedMass& mass, double scale,
                    Planes plasma) const = 0;

  /// y = x + h^2 C'C e + 4 pi h M e: the whole operator, if there is no smoothing.
  virtual void apply(Executor& exec, const Sweep& sweep, const Coefficients& coefficients,
                     const PackedMass& mass, Planes e, Planes x, Planes y) const = 0;
  /// current = M e.
  virtual void respond(Executor& exec, const Sweep& sweep, const PackedMass& mass, Planes e,
                       Planes current) const = 0;
  /// y = x + h^2 C'C e + 4 pi h times the last smoothing pass of `current`.
  virtual void finish(Executor& exec, const Sweep& sweep, const Coefficients& coefficients,
                      const Smoothing& smoothing, Planes current, Planes e, Planes x, Planes y) const = 0;
};

}  // namespace semipic
