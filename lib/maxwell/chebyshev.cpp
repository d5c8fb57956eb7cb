#include "lib/maxwell/chebyshev.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "lib/maxwell/coefficients.hpp"

namespace semipic {
namespace {

constexpr int most_steps = 200;
/// Below this Omega dt / 2, the diagonal of M is even to within a tenth.
constexpr double isotropic_gyration = 0.33;

/// What S M S of a uniform plasma leaves of the shortest wave along one axis.
float shortest_wave_response(const Problem& problem) {
  const Smoothing& smoothing = problem.smoothing;
  const double filter = smoothing.stencil == 27 ? 0 : (1 + 2 * smoothing.alpha) / 3;
  const double shape = problem.shape == Shape::cic ? 1.0 / 3 : 2.0 / 15;
  return static_cast<float>(shape * std::pow(filter, 2 * smoothing.passes));
}

int varying_axes(const Grid& grid) {
  return int{grid.nodes().x > 1} + int{grid.nodes().y > 1} + int{grid.nodes().z > 1};
}

// A rough model of a solve, fitted to runs on one AMD EPYC core. The best degree is a flat optimum.

/// Of a GMRES iteration without the preconditioner, in Chebyshev steps.
double iteration_cost(const Problem& problem, double filled) {
  const double neighbours = std::pow(2 * reach_of(problem.shape) + 1, varying_axes(problem.grid));
  return 2 + filled * (neighbours / 5 + 0.6 * problem.smoothing.passes);
}

/// The share of the residual that an iteration leaves even if the cheap operator is inverted exactly: it
/// misses the particles' noise, and most of the smoothing.
double mismatch(const Problem& problem, double plasma) {
  constexpr double rounding = 1e-6;
  return rounding + std::min(0.9, (problem.smoothing.passes > 0 ? 0.35 : 0.07) * plasma / (1 + plasma / 4));
}

/// The number of steps that gains the most digits for its cost, if each step gains `rate` e-foldings.
int cheapest_steps(const Problem& problem, double plasma, double filled, double rate) {
  const double outer = iteration_cost(problem, filled);
  const double missed = mismatch(problem, plasma);
  // A Krylov method gains acosh(1 / left) e-foldings from what the preconditioner leaves. Its first step has
  // no stencil.
  const auto gain = [&](int steps) {
    const double left = std::hypot(missed, std::sqrt(1 - missed * missed) / std::cosh(steps * rate));
    return std::acosh(std::max(1 / left, 1.0)) / (outer + steps - 1);
  };
  int steps = 1;
  while (steps < most_steps && gain(steps + 1) > gain(steps)) ++steps;
  return steps;
}

}  // namespace

Chebyshev::Chebyshev(const Context& context, Sweeper& sweeper, Planes plasma, int degree,
                     const PlasmaSketch& sketch)
    : context_(context),
      sweeper_(sweeper),
      cheap_{vec_cast<float>(coefficients_of(context.problem()).curl),
             static_cast<float>(curl_curl_norm(context.problem())), shortest_wave_response(context.problem()),
             plasma, sketch.known && sketch.gyration < isotropic_gyration},
      degree_(degree),
      sketch_(sketch) {}

void Chebyshev::tune(double mean_plasma) {
  const Problem& problem = context_.problem();
  // A few bits of it are enough, and let the same launches serve many steps.
  int exponent = 0;
  const double fraction = std::round(32 * std::frexp(mean_plasma, &exponent)) / 32;
  mean_plasma = std::ldexp(fraction, exponent);
  if (std::exchange(tuned_for_, mean_plasma) == mean_plasma) return;
  ++version_;
  const double weakest = mean_plasma * std::pow(cheap_.shortest_wave, varying_axes(problem.grid));
  lowest_ = (1 + weakest) / cheap_.bound(mean_plasma);
  const double rate = std::acosh((1 + lowest_) / std::max(1 - lowest_, 1e-9));
  steps_ = degree_ > 0
               ? degree_
               : cheapest_steps(problem, std::max(mean_plasma, sketch_.peak_mu), sketch_.filled, rate);
}

void Chebyshev::apply(Vector r, Vector z, const int* skip) {
  Executor& exec = context_.exec();
  const ChebyshevKernels& table = kernels<ChebyshevKernels>(exec);
  std::array<Field, 3>& iterates = sweeper_.scratch(Scalar::f32);
  // Marching kernels need no ghosts, and make the first iterate where they use it, unless open faces read it.
  const bool marching = sweeper_.marches() && steps_ > 1;
  const auto& terms = sweeper_.open_terms();
  const detail::OpenTerms* open = terms && sweeper_.mesh().open != 0 ? &*terms : nullptr;
  const auto output_of = [&](int number) {
    if (number + 1 == steps_) return planes_of(z);
    if (marching && number == 0 && open == nullptr) return Planes{};
    return Planes{iterates[number % 3].bytes().data(), Scalar::f32, !marching};
  };

  const double centre = (1 + lowest_) / 2;
  const double spread = (1 - lowest_) / (1 + lowest_);
  ChebyshevStep step{0, static_cast<float>(1 / centre), planes_of(r), {}, {}, output_of(0)};
  const Sweep whole{sweeper_.mesh(), Part::all, skip};
  const float first_gain = step.gain;
  if (step.next.data != nullptr) table.begin(exec, whole, cheap_, step);
  if (open != nullptr) open->amend(cheap_, step, skip);
  if (marching && open != nullptr) {
    iterates[2].zero();
    step.z = {iterates[2].bytes().data(), Scalar::f32};
  }
  double weight = 2;
  for (int number = 1; number < steps_; ++number) {
    weight = 1 / (1 - spread * spread * weight / 4);
    step = {static_cast<float>(weight - 1),
            static_cast<float>(weight / centre),
            step.r,
            step.z,
            step.next,
            output_of(number)};
    if (marching) {
      gpu_kernels<detail::MarchingCurls>().chebyshev_step(exec, whole, cheap_, step, first_gain);
    } else {
      sweeper_.behind_halo(operand_of(iterates[(number - 1) % 3]), skip,
                           [&](const Sweep& sweep) { table.step(exec, sweep, cheap_, step); });
    }
    if (open != nullptr) open->amend(cheap_, step, skip);
  }
}

}  // namespace semipic
