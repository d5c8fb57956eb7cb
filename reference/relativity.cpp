#include "reference/relativity.hpp"

#include <algorithm>
#include <cmath>

namespace semipic::reference {

double kinetic(const Real3& u) { return dot(u, u) / (1 + std::sqrt(1 + dot(u, u))); }

Real3 velocity_of(const Problem& problem, const ParticleRecord& particle) {
  return (problem.scheme.relativistic ? 1 / (1 + kinetic(particle.velocity)) : 1) * particle.velocity;
}

double predicted_kinetic(const Real3& u, const Real3& e, const Real3& b) {
  const Real3 w = u + e;
  const double a2 = dot(e, w), a1 = dot(e, cross(w, b)), a0 = dot(e, b) * dot(b, w);
  const double k = kinetic(u);
  double guess = k;
  for (int round = 0; round < 12; ++round) {
    const double mean_gamma = 1 + (k + guess) / 2;
    const double divisor = mean_gamma * mean_gamma + dot(b, b);
    const double q = (a2 * mean_gamma * mean_gamma + a1 * mean_gamma + a0) / divisor;
    const double square = std::max(dot(u, u) + 4 * q, 0.0), gamma = std::sqrt(1 + square);
    const double slope = 1 - (2 * mean_gamma * (a2 - q) + a1) / (divisor * gamma);
    const double step = (square / (1 + gamma) - guess) / std::max(slope, 1e-4);
    const double last = guess;
    guess = std::clamp(guess + step, 0.0, k + 2 * std::sqrt(dot(e, e)));
    if (std::abs(guess - last) <= 1e-6 * mean_gamma) break;
  }
  return guess;
}

Real3 rescaled(const Real3& u, const Real3& pushed, double predicted) {
  const double before = kinetic(u);
  const double after = (dot(pushed, pushed) + before * predicted) / (2 + before + predicted);
  const Real3 along = dot(pushed, pushed) > 0 ? pushed : u;
  if (dot(along, along) == 0) return {};
  // In long double: a factor near 1 would be rounded down more often than up, and the energy would drift.
  const long double factor = std::sqrt(after * (after + 2.0L) / dot(along, along));
  return {static_cast<double>(factor * along.x), static_cast<double>(factor * along.y),
          static_cast<double>(factor * along.z)};
}

}  // namespace semipic::reference
