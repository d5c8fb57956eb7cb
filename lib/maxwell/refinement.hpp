// The outer loop of a solve: it asks the solver for corrections, and judges them by the true FP64 residual.
#pragma once

#include "lib/maxwell/operator.hpp"

namespace semipic {

/// The tolerance that `auto` stands for: the tightest that fields of this level reliably attain.
double attainable_tolerance(const Problem& problem, Precision precision);

class Refinement {
 public:
  Refinement(const Context& context, FieldOperator& a, const SolverChoice& choice);

  /// `x` holds a guess, which is dropped if it is worse than zero.
  SolveReport solve(Solver& solver, Vector rhs, Vector x);

 private:
  struct Norms {
    double rhs, residual;
    double round_off;  ///< a residual below this may be rounding alone
    double mean_plasma;
  };

  Norms measure(Vector rhs, Vector x, double scale);
  SolveReport refine(Solver& solver, Vector rhs, Vector x, Norms norms, double scale);

  const Context& context_;
  FieldOperator& a_;
  double tolerance_;
  double aim_;  ///< the relative residual that the solver is asked for
  int max_iterations_;
  RealArray residual_;
  Array<double> sums_;
};

}  // namespace semipic
