#include "lib/particles/juttner_flux.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace semipic::detail {
namespace {

constexpr double least_log_share = -40;

/// The last point from `inside` towards `outside` at which `holds` is true.
template <class Test>
double last_point(double inside, double outside, const Test& holds) {
  constexpr int most_halvings = 200;
  for (int halving = 0; halving < most_halvings; ++halving) {
    const double middle = (inside + outside) / 2;
    if (middle == inside || middle == outside) break;
    (holds(middle) ? inside : outside) = middle;
  }
  return inside;
}

/// By the four-point Gauss rule on 48 panels.
template <class Function>
double integral(double low, double high, const Function& f) {
  constexpr int panels = 48;
  constexpr std::array<std::array<double, 2>, 2> rule{
      {{0.3399810435848563, 0.6521451548625461}, {0.8611363115940526, 0.3478548451374538}}};
  const double half = (high - low) / (2 * panels);
  double sum = 0;
  for (int panel = 0; panel < panels; ++panel) {
    const double centre = low + (2 * panel + 1) * half;
    for (const auto [point, share] : rule)
      sum += share * (f(centre - point * half) + f(centre + point * half));
  }
  return half * sum;
}

/// K_n(1/T) exp(1/T), which stays finite however cold the plasma is.
double scaled_bessel(int order, double temperature) {
  return integral(0, 2 * std::asinh(std::sqrt(-least_log_share * temperature)), [&](double y) {
    return std::cosh(order * y) * std::exp(-2 * std::pow(std::sinh(y / 2), 2) / temperature);
  });
}

}  // namespace

double mean_lorentz_factor(double temperature, double drift_speed) {
  const double gamma = 1 / std::sqrt(1 - drift_speed * drift_speed);
  if (temperature == 0) return gamma;
  return gamma * scaled_bessel(3, temperature) / scaled_bessel(2, temperature) - temperature / gamma;
}

JuttnerFlux::JuttnerFlux(const FacePlasma& plasma, int normal_axis, int side)
    : axis(normal_axis), inward(1 - 2 * side), temperature(plasma.thermal_speed.x * plasma.thermal_speed.x) {
  constexpr Kinematics law{true};
  const Real3 drift = law.stored(plasma.drift);
  drift_y = std::asinh(inward * drift[axis]);
  frame = 1 / std::cosh(drift_y) * drift;
  frame[axis] = 0;
  flux = std::max(inward * plasma.drift[axis], 0.0);
  if (temperature == 0) return;

  constexpr double any_rapidity = 100;
  const double peak = last_point(
      0, any_rapidity, [&](double y) { return std::tanh(2 * y) * std::sinh(y - drift_y) < 2 * temperature; });
  log_peak = log_density(peak);
  const auto matters = [&](double y) { return log_density(y) - log_peak > least_log_share; };
  low = last_point(peak, 0, matters);
  high = last_point(peak, any_rapidity, matters);
  flux = integral(low, high, [&](double y) { return std::exp(log_density(y)); }) /
         (2 * scaled_bessel(2, temperature) * std::cosh(drift_y) * law.lorentz_factor(drift));
}

}  // namespace semipic::detail
