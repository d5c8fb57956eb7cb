// Restarted, flexible GMRES. One request is one cycle, so in FP32 a cycle is a step of iterative
// refinement on the FP64 residual (TPIC 5.5).
#include <algorithm>
#include <array>

#include "lib/core/error.hpp"
#include "lib/maxwell/maxwell.hpp"
#include "lib/maxwell/refinement.hpp"
#include "strategies/preconditioner/preconditioners.hpp"
#include "strategies/solver/krylov.hpp"
#include "strategies/solver/solvers.hpp"

namespace semipic {
namespace {

/// An FP32 cycle that goes further than this only improves its own estimate.
constexpr double deepest_f32_cycle = 1e-7;

class Gmres final : public Solver {
 public:
  Gmres(const Context& context, const SolverChoice& choice)
      : context_(context),
        restart_(std::min(choice.restart, choice.max_iterations)),
        preconditioned_(choice.preconditioner != "none"),
        status_(context.exec(), 1),
        small_problem_(context.exec(), LeastSquares::size(restart_)),
        sum_over_ranks_(sum_over_ranks_of(context)) {}

  Progress improve(LinearOperator& a, const Request& request, Vector x) override {
    Executor& exec = context_.exec();
    make_basis(a);
    const double deepest = a.scalar() == Scalar::f32 ? deepest_f32_cycle : 0;
    const LeastSquares problem{status_.data(), small_problem_.data(), restart_,
                               std::max(request.reduction, deepest)};
    const int most = std::min(restart_, request.max_iterations);
    int& expected = columns_last_time_[std::min<std::size_t>(request.round, columns_last_time_.size() - 1)];

    status_.zero();
    combine(context_, 1 / request.residual_norm, request.residual, 0, basis_[0]);
    CycleStatus status{};
    for (int j = 0; j < most && status.finished == 0; ++j) {
      iterate(a, j, problem);
      // A GPU is not asked until it has been given as many iterations as it needed at the last step.
      if (exec.on_gpu() && !request.observe && j + 1 < std::min(expected, most)) continue;
      exec.download(&status, status_.data(), sizeof status);
      if (request.observe) request.observe(j + 1, j + 1, status.estimate);
    }
    expected = status.columns;
    kernels<KrylovKernels>(exec).correct(exec, directions_, status.columns, problem, request.residual_norm,
                                         x);
    return {status.columns, status.estimate <= request.reduction, status.columns, status.columns};
  }

 private:
  void make_basis(const LinearOperator& a) {
    if (vectors_.size() > 0 && vectors_.scalar() == a.scalar()) return;
    // Aligned, and an odd number of cache lines, so that the vectors do not compete for the same sets.
    const std::size_t stride = (a.size() / 64 + 1) * 64 + 32;
    vectors_ = {};
    vectors_ =
        RealArray(context_.exec(), a.scalar(), stride * (restart_ + 1 + (preconditioned_ ? restart_ : 0)));
    basis_ = {{vectors_.bytes().data(), a.scalar(), a.size()}, stride};
    directions_ = {basis_[preconditioned_ ? restart_ + 1 : 0], stride};
  }

  void iterate(LinearOperator& a, int j, const LeastSquares& problem) {
    const int* finished = &problem.status->finished;
    if (preconditioned_) a.precondition(basis_[j], directions_[j], finished);
    a.apply(directions_[j], basis_[j + 1], finished);
    kernels<KrylovKernels>(context_.exec()).extend(context_.exec(), basis_, j, problem, sum_over_ranks_);
  }

  const Context& context_;
  int restart_;
  bool preconditioned_;
  Array<CycleStatus> status_;
  Array<double> small_problem_;
  RealArray vectors_;
  Basis basis_;
  Basis directions_;  ///< the preconditioned basis, or the basis itself
  SumOverRanks sum_over_ranks_;
  std::array<int, 16> columns_last_time_{};  ///< by round; it changes when the host looks, never the result
};

/// Single particles at the edge of a very dense plasma give the operator many stray eigenvalues, which a
/// restart would have to find again.
int automatic_restart(const Problem& problem, const SolverChoice& choice) {
  constexpr double longest = 500, most_basis_bytes = 0x1p31;
  if (!has_stiff_edge(choice.plasma)) return choice.restart;
  const double bytes_per_column =
      2.0 * 3 * sizeof(double) * static_cast<double>(product(problem.grid.nodes()));
  return static_cast<int>(std::clamp(most_basis_bytes / bytes_per_column, 1.0 * choice.restart, longest));
}

/// A registry without preconditioners leaves the choice to this, between none and the operator's own.
SolverChoice resolve_gmres(SolverChoice choice, const Problem& problem, const Variant& variant) {
  if (!choice.petsc_options.empty()) {
    throw BadInput(
        "solver.petsc_options applies only to strategy.solver=petsc; name that solver, or leave it out");
  }
  if (choice.preconditioner == "auto")
    choice.preconditioner = chebyshev_pays(problem, variant.backend) ? "chebyshev" : "none";
  if (choice.preconditioner != "none" && choice.preconditioner != "chebyshev") {
    throw BadInput("solver.preconditioner: '" + choice.preconditioner +
                   "' is not one of auto, none and chebyshev");
  }
  if (!choice.restart_named && choice.restart == SolverChoice{}.restart)
    choice.restart = automatic_restart(problem, choice);
  if (!choice.tolerance) choice.tolerance = attainable_tolerance(problem, variant.precision);
  return choice;
}

}  // namespace

SolverEntry gmres_entry() {
  SolverEntry entry;
  entry.name = "gmres";
  entry.summary = "matrix-free restarted GMRES on the device, under any of the preconditioners";
  entry.preconditioners = {"none", "chebyshev"};
  entry.rating = [](const Variant& /*variant*/, const Workload& /*workload*/) { return 1; };
  entry.resolve = resolve_gmres;
  entry.takes_preconditioners = entry.takes_inner_precision = true;
  entry.bytes = [](const Problem& /*problem*/, const Layout& layout, const Variant& variant,
                   const SolverChoice& choice) { return krylov_bytes(layout, variant.precision, choice); };
  entry.make = [](const Context& context, const SolverChoice& choice) {
    return std::make_unique<Gmres>(context, choice);
  };
  return entry;
}

}  // namespace semipic
