// The vectors of the field solve: flat arrays of one rank's unknowns, in the executor's memory.
#pragma once

#include <cstddef>

#include "lib/comm/context.hpp"
#include "lib/exec/kernels.hpp"

namespace semipic {

/// A view. Every unknown belongs to one rank: there are no ghosts and no duplicates.
struct Vector {
  void* data = nullptr;
  Scalar scalar = Scalar::f64;
  std::size_t size = 0;

  template <class T>
  T* as() const {
    return static_cast<T*>(data);
  }
};

inline Vector vector_of(const RealArray& array) {
  return {array.bytes().data(), array.scalar(), array.size()};
}

/// y = a x + b y, for any two types. With b = 0 the old y is not read.
void combine(const Context& context, double a, Vector x, double b, Vector y);

/// Over all ranks, in FP64. The host waits for it.
double dot(const Context& context, Vector x, Vector y);

/// Sums over a rank's unknowns; all but the last are sums of squares.
struct ResidualSums {
  enum Term { rhs, residual, terms_of_product, plasma, count };
};

struct ResidualInputs {
  const double* rhs;
  const double* x;
  const float* plasma;     ///< FieldOperator::plasma
  double vacuum_norm;      ///< of I + h^2 C'C
  double scale;            ///< multiplies every value before it is squared
  bool from_zero = false;  ///< x is zero, and neither it nor the product is read
  bool sums_plasma = true;
};

/// What `exact_energy` needs. The first two are weighted by the nodes' volumes.
struct EnergySums {
  enum Term { x_residual, x_rhs, residual_rhs, count };
};

struct Mesh;

struct VectorKernels : KernelTable {
  virtual void combine(Executor& exec, double a, Vector x, double b, Vector y) const = 0;
  virtual void dot(Executor& exec, Vector x, Vector y, double* sum) const = 0;
  /// Turns `product` = A x into rhs - A x, and writes the ResidualSums.
  virtual void residual(Executor& exec, const ResidualInputs& inputs, Vector product, double* sums) const = 0;
  virtual void energy_sums(Executor& exec, const Mesh& mesh, const ResidualInputs& inputs, Vector residual,
                           double* sums) const = 0;
};

}  // namespace semipic
