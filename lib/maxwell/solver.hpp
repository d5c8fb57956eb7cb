// What a field solver is given and returns. It sees an operator and vectors, never a grid.
//
// A solver only proposes corrections. Maxwell computes the true FP64 residual, hands it to the solver, and
// repeats until it can judge the outcome, so the warm start, restarts and the tolerance are common to all.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "lib/maxwell/vectors.hpp"

namespace semipic {

/// This rank's rows of a matrix, compressed, on the host. Ranks number their unknowns one after another.
struct SparseRows {
  std::vector<std::int64_t> starts;   ///< of each row, and the end of the last
  std::vector<std::int64_t> columns;  ///< global, ascending within a row
  std::vector<double> values;
};

/// A = I + h^2 C'C + 4 pi h S M S, plus h K at open faces and h sigma in a layer. Calls are collective, and
/// queued on the executor like any kernel. `skip` may point to a flag in device memory; while that is set, a
/// GPU leaves out the work.
class LinearOperator {
 public:
  virtual ~LinearOperator() = default;

  /// Unknowns on this rank. Unknown i + c size / 3 is component c of the i-th of its nodes.
  virtual std::size_t size() const = 0;
  /// The type to iterate in, by `solver.inner_precision`. It may change between rounds. FP64 vectors are
  /// always accepted, and get the true operator.
  virtual Scalar scalar() const = 0;
  /// y = A x, for two distinct vectors of one type.
  virtual void apply(Vector x, Vector y, const int* skip = nullptr) = 0;
  /// z ~ A^-1 r, by the run's preconditioner, or by Chebyshev's if it has none. It may be linear only to FP32
  /// rounding.
  virtual void precondition(Vector r, Vector z, const int* skip = nullptr) = 0;
  /// An assembled approximation, with the same pattern at every step. Without smoothing it is A itself.
  virtual SparseRows assemble() = 0;
  /// While this stays the same and is not 0, `apply` and `precondition` only launch kernels, and the same
  /// ones for the same arguments. Executor::record may then be used on them.
  virtual std::uint64_t launch_version() const { return 0; }
};

/// An approximate inverse of the operator. Calls are collective, as the operator's are.
class Preconditioner {
 public:
  virtual ~Preconditioner() = default;

  /// Once in each solve, when the operator has the step's mass matrix. `mean_plasma` is the mean over the
  /// whole box of the diagonal of 4 pi h M for long waves.
  virtual void tune(double mean_plasma) = 0;
  /// z ~ A^-1 r, for two distinct vectors of one type. A GPU may leave out the work while `*skip` is set.
  virtual void apply(Vector r, Vector z, const int* skip) = 0;
  /// As that of LinearOperator, for `apply` on a lone rank.
  virtual std::uint64_t launch_version() const { return 0; }
};

/// Asks for d with |residual - A d| <= reduction |residual|.
struct Request {
  Vector residual;       ///< FP64; the solver may overwrite it
  double residual_norm;  ///< over all ranks; finite and positive
  double reduction;
  int max_iterations;
  int round;  ///< 0 in the first request of a solve; A stays the same until the next 0
  /// If set, the solver calls it after each iteration, with its counts in this round and its estimate of the
  /// residual relative to the request's. Products that it does not count are -1.
  std::function<void(int iterations, int products, double estimate)> observe;
};

struct Progress {
  int iterations = 0;
  bool reached = false;  ///< by the solver's own estimate
  int products = -1;     ///< left at -1, every call of LinearOperator::apply counts
  int reductions = 0;
  bool broke_down = false;
};

namespace detail {
struct SmallSystem;
}

/// Asks for x itself, from zero, in rounds that each end in a true residual.
struct WholeRequest {
  Vector rhs;
  double aim, tolerance;  ///< for the solver's own estimate, and for the true relative residual
  int max_iterations;
};

struct WholeProgress : Progress {
  int rounds = 0;
  double residual = 0;  ///< true and relative
};

class Solver {
 public:
  virtual ~Solver() = default;

  /// Adds d to the FP64 vector `x`. It may stop short, and is then asked again with the new residual.
  virtual Progress improve(LinearOperator& a, const Request& request, Vector x) = 0;
  /// A round has broken down or stalled, and the run allows another method. Returns whether the solver has a
  /// safer one, which it then uses until the next solve begins.
  virtual bool switch_method() { return false; }
  /// Optional, for a GPU: queues all rounds as one launch, and returns whether it has. `progress` is in
  /// pinned memory. If the launch does not reach both goals, `improve` goes on from its x.
  virtual bool queue_whole(const detail::SmallSystem& /*a*/, const WholeRequest& /*request*/, Vector /*x*/,
                           WholeProgress* /*progress*/) {
    return false;
  }
};

}  // namespace semipic
