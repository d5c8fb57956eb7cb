// The kernels that run once a step, around the solve. They compute in FP64 on every level.
#pragma once

#include "lib/exec/kernels.hpp"
#include "lib/maxwell/mesh.hpp"

namespace semipic {

/// What one step leaves for the next, on the device.
struct Carried {
  double* guess;       ///< a Vector: E(n + theta), extrapolated
  double* charge;      ///< a plane: rho(n - 1/2)
  std::byte* stepped;  ///< 0 until `charge` has been written
};

struct FieldSums {
  enum Term { e_squared, b_squared, gauss_squared, count };
};

struct FieldKernels : KernelTable {
  /// rhs = E + h C'B - 4 pi h current, and x = guess.
  virtual void set_up(Executor& exec, const Problem& problem, const Mesh& mesh, const Fields& fields,
                      Planes current, Vector guess, Vector rhs, Vector x) const = 0;
  /// Writes this rank's sum of the squared changes that `advance` will make to E and B, by volume in cells.
  virtual void sum_changes(Executor& exec, const Problem& problem, const Mesh& mesh, const Fields& fields,
                           double* sum) const = 0;
  /// Takes E, with its ghosts, and B, without them, to n + 1.
  virtual void advance(Executor& exec, const Problem& problem, const Mesh& mesh, Fields& fields,
                       const Moments& moments, const Carried& carried) const = 0;
  /// Writes the owned points of `b_node`.
  virtual void average_b(Executor& exec, const Mesh& mesh, const Field& b, Field& b_node) const = 0;
  void average_b(Executor& exec, const Mesh& mesh, Fields& fields) const {
    average_b(exec, mesh, fields.b, fields.b_node);
  }
  /// Writes B* = B - (dt/2) C E to the owned cells of `centred`.
  virtual void centre_b(Executor& exec, const Problem& problem, const Mesh& mesh, const Fields& fields,
                        Field& centred) const = 0;
  /// At every stored point.
  virtual void add_uniform(Executor& exec, Real3 value, Field& field) const = 0;
  /// The charge density at the time of E.
  virtual void mean_charge(Executor& exec, const Moments& moments, const Carried& carried,
                           Field& charge) const = 0;
  /// Writes this rank's FieldSums. Wall nodes count with their halved volumes.
  virtual void sum_up(Executor& exec, const Problem& problem, const Mesh& mesh, const Fields& fields,
                      const Field& charge, double* sums) const = 0;
};

}  // namespace semipic
