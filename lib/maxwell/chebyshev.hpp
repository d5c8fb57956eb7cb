// The native preconditioner: a few Chebyshev iterations on a cheap likeness of the operator. It reads no mass
// matrix and needs no global reduction.
#pragma once

#include "lib/maxwell/chebyshev_kernels.hpp"
#include "lib/maxwell/sweeper.hpp"

namespace semipic {

class Chebyshev {
 public:
  /// `plasma` is FieldOperator::plasma.
  Chebyshev(const Context& context, Sweeper& sweeper, Planes plasma);

  /// Chooses the interval and the degree, from the mean of the plasma term over all ranks.
  void tune(double mean_plasma);
  void apply(Vector r, Vector z, const int* skip);

 private:
  const Context& context_;
  Sweeper& sweeper_;
  CheapOperator cheap_;
  double lowest_ = 1;  ///< of the scaled spectrum, which ends at 1
  int steps_ = 1;
};

}  // namespace semipic
