#include "lib/maxwell/refinement.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "lib/maxwell/coefficients.hpp"
#include "lib/maxwell/vectors.hpp"

namespace semipic {
namespace {

using Outcome = SolveReport::Outcome;

constexpr double epsilon = epsilon_of(Scalar::f64);
/// What a solver leaves undone has much the same sign at every step, and makes the energy drift; rounding
/// does not. So a tolerance at round-off has the solver go on until its own estimate lies below the rounding.
constexpr double below_rounding = epsilon / 4;
/// Times epsilon (|b| + |A| |x|), the largest residual that counts as round-off.
constexpr double round_off_factor = 4;
/// A round that leaves more of the residual than this has stalled: at round-off, and above it.
constexpr double slow_round = 0.5;
constexpr double useless_round = 1 - 1e-6;
/// Right-hand sides below `tiny` are magnified before they are squared.
constexpr double tiny = 1e-100;
constexpr double magnification = 0x1p600;

}  // namespace

double attainable_tolerance(const Problem& problem, Precision precision) {
  if (row_of(precision).field == Scalar::f32) return 1e-8;  // a sixth of the rounding of the stored E
  return 1e-15 * std::ceil(std::max(1.0, curl_curl_norm(problem) / 4));
}

Refinement::Refinement(const Context& context, FieldOperator& a, const SolverChoice& choice)
    : context_(context),
      a_(a),
      tolerance_(choice.tolerance.value_or(attainable_tolerance(context.problem(), context.precision()))),
      aim_(tolerance_ <= attainable_tolerance(context.problem(), Precision::full) ? below_rounding
                                                                                  : 0.9 * tolerance_),
      max_iterations_(choice.max_iterations),
      residual_(context.exec(), Scalar::f64, a.size()),
      sums_(context.exec(), ResidualSums::count) {}

Refinement::Norms Refinement::measure(Vector rhs, Vector x, double scale) {
  Executor& exec = context_.exec();
  const Problem& problem = context_.problem();
  const ResidualInputs inputs{rhs.as<double>(), x.as<double>(), a_.plasma(), 1 + curl_curl_norm(problem),
                              scale};
  a_.apply(x, vector_of(residual_));
  kernels<VectorKernels>(exec).residual(exec, inputs, vector_of(residual_), sums_.data());
  context_.sum_on_device(sums_.data(), ResidualSums::count);
  const std::vector<double> sums = sums_.download();

  const auto norm = [&](int term) { return std::sqrt(sums[term]) / scale; };
  const double unknowns = 3 * static_cast<double>(product(problem.grid.nodes()));
  const double rounding = epsilon * (norm(ResidualSums::rhs) + norm(ResidualSums::terms_of_product));
  return {norm(ResidualSums::rhs), norm(ResidualSums::residual), round_off_factor * rounding,
          sums[ResidualSums::plasma] / unknowns};
}

SolveReport Refinement::solve(Solver& solver, Vector rhs, Vector x) {
  const auto drop_guess = [&] { context_.exec().zero(x.data, x.size * sizeof(double)); };
  double scale = 1;
  Norms norms = measure(rhs, x, scale);
  if (!std::isfinite(norms.residual + norms.rhs))
    return {Outcome::not_converged, 0, norms.residual / norms.rhs};
  if (norms.rhs < tiny) {
    drop_guess();
    scale = magnification;
    norms = measure(rhs, x, scale);
    if (norms.rhs == 0) return {};
  } else if (norms.residual > norms.rhs) {
    drop_guess();
    combine(context_, 1, rhs, 0, vector_of(residual_));
    norms.residual = norms.rhs;
  }
  a_.active_preconditioner().tune(norms.mean_plasma);
  return refine(solver, rhs, x, norms, scale);
}

SolveReport Refinement::refine(Solver& solver, Vector rhs, Vector x, Norms norms, double scale) {
  SolveReport report{Outcome::converged, 0, norms.residual / norms.rhs};
  const bool polishing = aim_ == below_rounding;
  for (int round = 0; report.residual > (polishing ? aim_ : tolerance_); ++round) {
    if (norms.residual < std::numeric_limits<double>::min())
      return {Outcome::round_off, report.iterations, report.residual};
    const Request request{vector_of(residual_), norms.residual,
                          std::min(aim_ / report.residual, slow_round / 2),
                          max_iterations_ - report.iterations, round};
    const Progress progress = solver.improve(a_, request, x);
    norms = measure(rhs, x, scale);
    const double left = norms.residual / request.residual_norm;
    report.iterations += progress.iterations;
    report.residual = norms.residual / norms.rhs;

    const bool exhausted =
        report.iterations >= max_iterations_ || progress.iterations == 0 || !(left < useless_round);
    const bool settled = (polishing && progress.reached) || left > slow_round;
    if (report.residual <= tolerance_) {
      if (settled || exhausted) break;
    } else if (settled && norms.residual <= norms.round_off && std::isfinite(norms.round_off)) {
      return {Outcome::round_off, report.iterations, report.residual};
    } else if (exhausted) {
      return {Outcome::not_converged, report.iterations, report.residual};
    }
  }
  return report;
}

}  // namespace semipic
