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

// Rounding an FP32 correction leaves an error that the operator magnifies, and FP16 spoils the plasma's share
// of the operator in its fourth digit. A round that falls short of this shortens the next ones.
double deepest_round(const Problem& problem, detail::InnerPrecision inner, double mu) {
  if (inner == detail::InnerPrecision::full) return 0;
  const double single = 2e-7 * (1 + curl_curl_norm(problem) / (8 + 8 * mu));
  return std::min(0.1, single + (inner == detail::InnerPrecision::half ? 1e-4 * mu / (1 + mu) : 0));
}

Refinement::Refinement(const Context& context, FieldOperator& a, const SolverChoice& choice)
    : context_(context),
      a_(a),
      choice_(choice),
      tolerance_(choice.tolerance.value_or(attainable_tolerance(context.problem(), context.precision()))),
      aim_(tolerance_ <= attainable_tolerance(context.problem(), Precision::full) ? below_rounding
                                                                                  : 0.9 * tolerance_),
      residual_(context.exec(), Scalar::f64, a.size()),
      sums_(context.exec(), int{ResidualSums::count} + EnergySums::count,
            a.sweeper().alone() ? Space::pinned : Space::device),
      whole_(context.exec(), context.exec().on_gpu() ? 1 : 0, Space::pinned) {}

Refinement::Norms Refinement::measure(Vector rhs, Vector x, bool from_zero) {
  Executor& exec = context_.exec();
  const Problem& problem = context_.problem();
  const ResidualInputs inputs{rhs.as<double>(), x.as<double>(), a_.plasma(), 1 + curl_curl_norm(problem),
                              scale_,           from_zero,      !refining_};
  const bool scaling = choice_.exact_energy && !from_zero;
  if (!from_zero) a_.apply(x, vector_of(residual_));
  kernels<VectorKernels>(exec).residual(exec, inputs, vector_of(residual_), sums_.data());
  if (scaling) {
    kernels<VectorKernels>(exec).energy_sums(exec, a_.sweeper().mesh(), inputs, vector_of(residual_),
                                             sums_.data() + ResidualSums::count);
  }
  const int count = ResidualSums::count + (scaling ? EnergySums::count : 0);
  const bool alone = a_.sweeper().alone();
  alone ? exec.synchronize() : context_.sum_on_device(sums_.data(), count);
  const std::vector<double> sums =
      alone ? std::vector(sums_.data(), sums_.data() + count) : sums_.download(0, count);
  report_.products += from_zero ? 0 : 1;
  ++report_.reductions;

  const auto norm = [&](int term) { return std::sqrt(sums[term]) / scale_; };
  const double unknowns = 3 * static_cast<double>(product(problem.grid.nodes()));
  const double rounding = epsilon * (norm(ResidualSums::rhs) + norm(ResidualSums::terms_of_product));
  Norms norms{norm(ResidualSums::rhs), norm(ResidualSums::residual), round_off_factor * rounding,
              sums[ResidualSums::plasma] / unknowns};
  norms.judged = std::isnan(norms.mean_plasma) ? norms.mean_plasma : norms.residual / norms.rhs;
  const double* energy = sums.data() + ResidualSums::count;
  if (const double x_a_x = scaling ? energy[EnergySums::x_rhs] - energy[EnergySums::x_residual] : 0;
      x_a_x > 0) {
    // The residual of (1 + gain) x is (1 + gain) r - gain b.
    const double gain = energy[EnergySums::x_residual] / x_a_x;
    const double overlap = energy[EnergySums::residual_rhs] / sums[ResidualSums::rhs];
    norms.factor = 1 + gain;
    const double square =
        std::pow(norms.factor * norms.judged, 2) - 2 * norms.factor * gain * overlap + gain * gain;
    norms.judged = std::sqrt(std::max(square, 0.0));
  }
  return norms;
}

Refinement::Norms Refinement::begin(Vector rhs, Vector x) {
  const auto from_zero = [&] {
    context_.exec().zero(x.data, x.size * sizeof(double));
    return measure(rhs, x, true);
  };
  const Norms norms = measure(rhs, x, !takes_guess() && report_.rounds == 0);
  if (!std::isfinite(norms.residual + norms.rhs)) return norms;
  if (norms.rhs < tiny) scale_ = magnification;
  return norms.rhs < tiny || norms.residual > norms.rhs ? from_zero() : norms;
}

bool Refinement::solve_whole(Solver& solver, Vector rhs, Vector x, const std::function<void()>& use_x) {
  const std::optional<detail::SmallSystem> system = a_.small_system();
  if (!system || choice_.keeps_history) return false;
  if (!solver.queue_whole(*system, {rhs, aim_, tolerance_, choice_.max_iterations}, x, whole_.data()))
    return false;
  use_x();
  context_.exec().synchronize();
  const WholeProgress& progress = *whole_.data();
  report_ = {.iterations = progress.iterations,
             .residual = progress.residual,
             .products = progress.products,
             .reductions = progress.reductions,
             .rounds = progress.rounds};
  return progress.reached && !choice_.exact_energy;
}

SolveReport Refinement::solve(Solver& solver, Vector rhs, Vector x, const std::function<void()>& use_x) {
  report_ = {};
  if (!solve_whole(solver, rhs, x, use_x)) {
    solve_in_rounds(solver, rhs, x);
    use_x();
  }
  return std::move(report_);
}

void Refinement::solve_in_rounds(Solver& solver, Vector rhs, Vector x) {
  scale_ = 1;
  refining_ = false;
  if (choice_.keeps_history) context_.exec().synchronize();
  started_ = std::chrono::steady_clock::now();
  {
    const Timers::Scope span(context_.timers(), solve_set_up);
    a_.lump_mass();
  }
  Norms norms = begin(rhs, x);
  report_.residual = norms.rhs == 0 ? 0 : norms.judged;
  if (norms.rhs == 0) return;
  if (!std::isfinite(norms.residual + norms.rhs + norms.judged)) {
    report_.outcome = Outcome::not_converged;
    return;
  }
  {
    const Timers::Scope span(context_.timers(), solve_set_up);
    a_.active_preconditioner().tune(norms.mean_plasma);
  }
  refining_ = true;
  refine(solver, rhs, x, norms);
  a_.widen(false);
  note(0, 0, report_.residual);
  report_.energy_factor = norms.factor;
  if (norms.factor != 1) combine(context_, norms.factor, x, 0, x);
}

void Refinement::note(int iterations, int products, double residual) {
  if (!choice_.keeps_history) return;
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - started_;
  report_.history.push_back(
      {report_.rounds, report_.iterations + iterations, report_.products + products, residual, time.count()});
}

Progress Refinement::run_round(Solver& solver, Vector x, const Norms& norms, double reduction, int round) {
  const std::int64_t earlier = a_.applications();
  const auto or_counted = [&](int products) {
    return products >= 0 ? products : static_cast<int>(a_.applications() - earlier);
  };
  Request request{vector_of(residual_), norms.residual, reduction,
                  choice_.max_iterations - report_.iterations, round};
  note(0, 0, norms.residual / norms.rhs);
  if (choice_.keeps_history) {
    request.observe = [&](int iterations, int products, double estimate) {
      note(iterations, or_counted(products), estimate * norms.residual / norms.rhs);
    };
  }
  const Progress progress = solver.improve(a_, request, x);
  report_.iterations += progress.iterations;
  report_.products += or_counted(progress.products);
  report_.reductions += progress.reductions;
  ++report_.rounds;
  return progress;
}

bool Refinement::find_safer_way(Solver& solver) {
  if (choice_.may_switch && !report_.switched_solver && solver.switch_method())
    return report_.switched_solver = true;
  if (!choice_.may_widen || a_.scalar() == Scalar::f64) return false;
  a_.widen(true);
  return report_.widened = true;
}

void Refinement::refine(Solver& solver, Vector rhs, Vector x, Norms& norms) {
  using Trouble = SolveReport::Trouble;
  const bool polishing = aim_ == below_rounding;
  double deepest = deepest_round(context_.problem(), a_.inner_precision(), norms.mean_plasma);
  for (int round = 0; report_.residual > (polishing ? aim_ : tolerance_); ++round) {
    if (norms.residual < std::numeric_limits<double>::min()) {
      report_.outcome = Outcome::round_off;
      return;
    }
    // The digits that are missing are shared evenly among as few rounds as can gain them.
    const double wanted = std::min(aim_ / report_.residual, slow_round / 2);
    const double rounds = wanted < deepest ? std::ceil(std::log(wanted) / std::log(deepest)) : 1;
    const double reduction = std::pow(wanted, 1 / rounds);
    const double before = norms.residual;
    const Progress progress = run_round(solver, x, norms, reduction, round);
    norms = measure(rhs, x);
    report_.residual = norms.judged;

    const double left = norms.residual / before;
    const bool spent = report_.iterations >= choice_.max_iterations;
    const bool useless = progress.iterations == 0 || !(left < useless_round);
    const bool settled = (polishing && progress.reached && rounds == 1) || left > slow_round;
    if (report_.residual <= tolerance_) {
      if (settled || spent || useless) return;
      continue;
    }
    if (settled && norms.residual <= norms.round_off && std::isfinite(norms.round_off)) {
      report_.outcome = Outcome::round_off;
      return;
    }
    const bool failed = progress.broke_down || useless || (progress.reached && left > slow_round);
    if (failed && !spent && std::isfinite(left) && find_safer_way(solver)) {
      if (report_.widened) deepest = 0;
    } else if (spent || useless) {
      report_.outcome = Outcome::not_converged;
      report_.trouble = progress.broke_down ? Trouble::broke_down
                        : spent             ? Trouble::out_of_iterations
                                            : Trouble::stalled;
      return;
    } else if (deepest > 0 && progress.reached && left > 4 * reduction && norms.residual > norms.round_off) {
      deepest = std::min(0.1, left);
    }
  }
}

}  // namespace semipic
