// The outer loop of a solve: it asks the solver for corrections, and judges them by the true FP64 residual.
#pragma once

#include <chrono>

#include "lib/maxwell/operator.hpp"

namespace semipic {

/// The tolerance that `auto` stands for: the tightest that fields of this level reliably attain.
double attainable_tolerance(const Problem& problem, Precision precision);

/// The least reduction of the residual that one round can be trusted with; 0 in FP64. `mu` is (w_p theta
/// dt)^2.
double deepest_round(const Problem& problem, detail::InnerPrecision inner, double mu);

/// The name of the timed spans in which a solve prepares its operator and preconditioner.
inline constexpr const char* solve_set_up = "solve set-up";

class Refinement {
 public:
  Refinement(const Context& context, FieldOperator& a, const SolverChoice& choice);

  /// A guess gains a digit or two. That is less than its residual costs, if the iterations are cheaper than
  /// it.
  bool takes_guess() const { return a_.scalar() == row_of(context_.precision()).field; }
  /// `x` holds a guess, which is dropped if it is worse than zero. Unless it `takes_guess`, `x` is zero.
  /// `use_x` queues the work that needs the solution. It is called last, and may also be called before that.
  SolveReport solve(
      Solver& solver, Vector rhs, Vector x, const std::function<void()>& use_x = [] {});

 private:
  struct Norms {
    double rhs, residual;
    double round_off;  ///< a residual below this may be rounding alone
    double mean_plasma;
    double factor = 1;  ///< that makes the energy exact, if that is asked for
    double judged = 0;  ///< the relative residual of x times that factor
  };

  Norms measure(Vector rhs, Vector x, bool from_zero = false);
  Norms begin(Vector rhs, Vector x);
  bool solve_whole(Solver& solver, Vector rhs, Vector x, const std::function<void()>& use_x);
  void solve_in_rounds(Solver& solver, Vector rhs, Vector x);
  void refine(Solver& solver, Vector rhs, Vector x, Norms& norms);
  Progress run_round(Solver& solver, Vector x, const Norms& norms, double reduction, int round);
  bool find_safer_way(Solver& solver);
  void note(int iterations, int products, double residual);

  const Context& context_;
  FieldOperator& a_;
  SolverChoice choice_;
  double tolerance_;
  double aim_;  ///< the relative residual that the solver is asked for
  RealArray residual_;
  Array<double> sums_;
  Array<WholeProgress> whole_;
  // Of the solve in progress.
  SolveReport report_;
  double scale_ = 1;
  bool refining_ = false;  ///< the mean of the plasma is then known, and not summed again
  std::chrono::steady_clock::time_point started_;
};

}  // namespace semipic
