// The kernels on flat vectors.
#pragma once

#include "lib/exec/kernels.hpp"
#include "lib/maxwell/vectors.hpp"

namespace semipic {

/// Sums over a rank's unknowns; all but the last are sums of squares.
struct ResidualSums {
  enum Term { rhs, residual, terms_of_product, plasma, count };
};

struct ResidualInputs {
  const double* rhs;
  const double* x;
  const float* plasma;  ///< FieldOperator::plasma
  double vacuum_norm;   ///< of I + h^2 C'C
  double scale;         ///< multiplies every value before it is squared
};

struct VectorKernels : KernelTable {
  virtual void combine(Executor& exec, double a, Vector x, double b, Vector y) const = 0;
  virtual void dot(Executor& exec, Vector x, Vector y, double* sum) const = 0;
  /// Turns `product` = A x into rhs - A x, and writes the ResidualSums.
  virtual void residual(Executor& exec, const ResidualInputs& inputs, Vector product, double* sums) const = 0;
};

}  // namespace semipic
