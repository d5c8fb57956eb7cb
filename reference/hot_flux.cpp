#include "reference/hot_flux.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace semipic::reference {
namespace {

/// Rapidities whose density is this far below the peak's, as a logarithm, are left out.
constexpr double depth = 40;

/// Between `yes` and `no`, where `holds` stops being true.
double border(double yes, double no, const std::function<bool(double)>& holds) {
  for (int halving = 0; halving < 200; ++halving) (holds((yes + no) / 2) ? yes : no) = (yes + no) / 2;
  return yes;
}

double simpson(double low, double high, const std::function<double(double)>& f) {
  constexpr int steps = 4000;
  const double h = (high - low) / steps;
  double sum = f(low) + f(high);
  for (int i = 1; i < steps; ++i) sum += (i % 2 == 1 ? 4 : 2) * f(low + i * h);
  return sum * h / 3;
}

double cosh_less_one(double y) { return 2 * std::pow(std::sinh(y / 2), 2); }

}  // namespace

HotFlux::HotFlux(const FacePlasma& plasma, const Feed& feed)
    : axis_(feed.axis),
      inward_(feed.side == 0 ? 1 : -1),
      temperature_(plasma.thermal_speed.x * plasma.thermal_speed.x),
      drift_(1 / std::sqrt(1 - dot(plasma.drift, plasma.drift)) * plasma.drift),
      rapidity_(std::asinh(inward_ * drift_[axis_])) {
  if (temperature_ == 0) return;
  constexpr double beyond_all = 100;
  const double peak = border(0, beyond_all, [&](double y) {
    return 2 * temperature_ > std::tanh(2 * y) * std::sinh(y - rapidity_);
  });
  log_peak_ = log_density(peak);
  const auto counts = [&](double y) { return log_density(y) > log_peak_ - depth; };
  low_ = border(peak, 0, counts);
  high_ = border(peak, beyond_all, counts);
}

double HotFlux::log_density(double rapidity) const {
  return std::log(std::sinh(rapidity) * std::cosh(rapidity)) -
         cosh_less_one(rapidity - rapidity_) / temperature_;
}

double HotFlux::flux() const {
  const double gamma = std::sqrt(1 + dot(drift_, drift_));
  if (temperature_ == 0) return std::max(inward_ * drift_[axis_] / gamma, 0.0);
  const double bessel = simpson(0, 2 * std::asinh(std::sqrt(depth * temperature_)), [&](double y) {
    return std::cosh(2 * y) * std::exp(-cosh_less_one(y) / temperature_);
  });
  return simpson(low_, high_, [&](double y) { return std::exp(log_density(y)); }) /
         (2 * bessel * std::cosh(rapidity_) * gamma);
}

Real3 HotFlux::draw(const std::function<std::array<double, 4>(int attempt)>& units) const {
  if (temperature_ == 0) return drift_;
  for (int attempt = 0;; ++attempt) {
    const auto [place, height, energy, angle] = units(attempt);
    const double rapidity = low_ + place * (high_ - low_);
    if (std::log(height) > log_density(rapidity) - log_peak_) continue;
    const double excess = -temperature_ / std::cosh(rapidity_) * std::log(energy);
    const double gamma = std::cosh(rapidity) + excess;
    const double across = std::sqrt(excess * (gamma + std::cosh(rapidity)));
    Real3 u, frame = 1 / std::cosh(rapidity_) * drift_;
    frame[axis_] = 0;
    u[axis_] = inward_ * std::sinh(rapidity);
    u[(axis_ + 1) % 3] = across * std::cos(2 * std::numbers::pi * angle);
    u[(axis_ + 2) % 3] = across * std::sin(2 * std::numbers::pi * angle);
    return u + (gamma + dot(frame, u) / (1 + std::sqrt(1 + dot(frame, frame)))) * frame;
  }
}

}  // namespace semipic::reference
