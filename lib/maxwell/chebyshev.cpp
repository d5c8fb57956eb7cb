#include "lib/maxwell/chebyshev.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "lib/maxwell/coefficients.hpp"

namespace semipic {
namespace {

constexpr int most_steps = 200;

/// What S M S of a uniform plasma leaves of the shortest wave along one axis.
float shortest_wave_response(const Problem& problem) {
  const Smoothing& smoothing = problem.smoothing;
  const double filter = smoothing.stencil == 27 ? 0 : (1 + 2 * smoothing.alpha) / 3;
  const double shape = problem.shape == Shape::cic ? 1.0 / 3 : 2.0 / 15;
  return static_cast<float>(shape * std::pow(filter, 2 * smoothing.passes));
}

}  // namespace

Chebyshev::Chebyshev(const Context& context, Sweeper& sweeper, Planes plasma)
    : context_(context),
      sweeper_(sweeper),
      cheap_{vec_cast<float>(coefficients_of(context.problem()).curl),
             static_cast<float>(curl_curl_norm(context.problem())), shortest_wave_response(context.problem()),
             plasma} {}

void Chebyshev::tune(double mean_plasma) {
  double weakest = mean_plasma;
  for (int axis = 0; axis < 3; ++axis) {
    if (context_.problem().grid.nodes()[axis] > 1) weakest *= cheap_.shortest_wave;
  }
  lowest_ = (1 + weakest) / cheap_.bound(mean_plasma);
  const double error = std::getenv("ERR") ? std::atof(std::getenv("ERR")) : 0.1;
  const double rate = std::acosh((1 + lowest_) / std::max(1 - lowest_, 1e-9));
  steps_ = static_cast<int>(std::clamp<double>(std::ceil(std::acosh(1 / error) / rate), 1, most_steps));
}

void Chebyshev::apply(Vector r, Vector z, const int* skip) {
  Executor& exec = context_.exec();
  const ChebyshevKernels& table = kernels<ChebyshevKernels>(exec);
  std::array<Field, 3>& iterates = sweeper_.scratch(Scalar::f32);
  const auto result_of = [&](int number) { return planes_of(iterates[number % 3]); };
  const auto output_of = [&](int number) { return number + 1 == steps_ ? planes_of(z) : result_of(number); };

  const double centre = (1 + lowest_) / 2;
  const double spread = (1 - lowest_) / (1 + lowest_);
  ChebyshevStep step{0, static_cast<float>(1 / centre), planes_of(r), {}, {}, output_of(0)};
  table.begin(exec, {sweeper_.mesh(), Part::all, skip}, cheap_, step);
  double weight = 2;
  for (int number = 1; number < steps_; ++number) {
    weight = 1 / (1 - spread * spread * weight / 4);
    step = {static_cast<float>(weight - 1),
            static_cast<float>(weight / centre),
            step.r,
            step.z,
            step.next,
            output_of(number)};
    sweeper_.behind_halo(operand_of(iterates[(number - 1) % 3]), skip,
                         [&](const Sweep& sweep) { table.step(exec, sweep, cheap_, step); });
  }
}

}  // namespace semipic
