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

  /// `pack`, which also writes `narrow`, if that has data: a copy of the same layout in FP32 or FP16.
  virtual void pack_with_copy(Executor& exec, const Field& mass, Shape shape, const PackedMass& packed,
                              const PackedMass& narrow) const = 0;
  /// `lump`, for a matrix that is zero outside `box`.
  virtual void lump_within(Executor& exec, const Mesh& mesh, const NodeBox& box, const PackedMass& mass,
                           double scale, Planes plasma) const = 0;
  /// For each owned node that a particle touches, sets `marks[x]` and `marks[nodes.x + z nodes.y + y]`.
  virtual void mark_plasma(Executor& exec, const Field& mass, int* marks) const = 0;
};

}  // namespace semipic
