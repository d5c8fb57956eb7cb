// The velocity of one new particle, for loading and for the faces that let in more than a Maxwellian.
#pragma once

#include "lib/core/surroundings.hpp"
#include "lib/particles/juttner.hpp"

namespace semipic {

/// The variables u1 to u4 and n1 to n4 of a particle's `velocity` formulas.
struct FormulaDraws {
  double values[formula::draw_count] = {};

  FormulaDraws() = default;
  SEMIPIC_HD FormulaDraws(RandomStream random, std::uint64_t number) {
    constexpr double turn = 6.283185307179586477;
    const auto uniform = random.four_uniform(number, Draw::formula);
    values[0] = uniform.first, values[1] = uniform.second, values[2] = uniform.third,
    values[3] = uniform.fourth;
    ++random.attempt;
    const auto [size, angle, other_size, other_angle] = random.four_uniform(number, Draw::formula);
    const double radius = sqrt(-2 * log(size)), other_radius = sqrt(-2 * log(other_size));
    values[4] = radius * cos(turn * angle), values[5] = radius * sin(turn * angle);
    values[6] = other_radius * cos(turn * other_angle), values[7] = other_radius * sin(turn * other_angle);
  }
};

/// A kappa distribution is a mixture of Maxwellians, whose inverse temperatures have a gamma distribution of
/// shape kappa - 1/2. This draws one's thermal speed, with a mean square of 1 (Marsaglia and Tsang 2000).
SEMIPIC_HD double kappa_factor(double kappa, RandomStream random, std::uint64_t number) {
  constexpr double turn = 6.283185307179586477;
  const double base = kappa - 5.0 / 6;
  for (;; ++random.attempt) {
    const auto [size, angle, height, unused] = random.four_uniform(number, Draw::kappa);
    const double normal = sqrt(-2 * log(size)) * cos(turn * angle);
    const double root = 1 + normal / sqrt(9 * base), cube = root * root * root;
    if (root > 0 && log(height) < normal * normal / 2 + base * (1 - cube + log(cube)))
      return sqrt((kappa - 1.5) / (base * cube));
  }
}

struct VelocityDraw {
  RandomStream random;
  Kinematics law;
  double kappa = 0;

  /// What is stored. `unit` is three normal numbers. Particles with the same `pair` get the same energy from
  /// the same size of `unit`, as the twins of a quiet start must.
  SEMIPIC_HD Real3 operator()(const Real3& drift, Real3 spread, const Real3& unit, std::uint64_t number,
                              std::uint64_t pair) const {
    if (kappa > 0) spread = kappa_factor(kappa, random, pair) * spread;
    if (!law.relativistic) return drift + Real3{spread.x * unit.x, spread.y * unit.y, spread.z * unit.z};
    return set_drifting(juttner_at_rest(spread, unit, random, pair), drift,
                        random.uniform(number, Draw::flip).x);
  }
};

/// The same for a particle that tries to enter, with the three `velocity` formulas.
SEMIPIC_HD Real3 draw_trial(const VelocityDraw& draw, const ProfileCode* formulas, const FacePlasma& plasma,
                            const Real3& position, std::uint64_t number) {
  const FormulaDraws draws(draw.random, number);
  Real3 drift = plasma.drift;
  SEMIPIC_ROLLED
  for (int axis = 0; axis < 3; ++axis) drift[axis] += formulas[axis](position, 0, draws.values);
  return draw(drift, plasma.thermal_speed, draw.random.normal(number, Draw::velocity), number, number);
}

}  // namespace semipic
