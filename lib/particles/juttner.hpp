// The Maxwell-Juettner distribution. Temperatures are in m c^2, in the plasma's rest frame.
#pragma once

#include "lib/data/random.hpp"
#include "lib/physics/relativity.hpp"

namespace semipic {

/// gamma - 1 at rest, by rejection from three gamma distributions; see docs/relativity.md. The first attempt
/// builds on `square`, of three normal numbers, so a cool plasma gets nearly the particles of a classical
/// run.
SEMIPIC_HD double juttner_energy(double temperature, double square, RandomStream random,
                                 std::uint64_t number) {
  const double typical = 1 + 1.5 * temperature;
  const double first = 1 + typical, second = 1.5 * (1.5 + typical) * temperature,
               third = 1.875 * temperature * temperature;
  for (;;) {
    const auto [choice, one, other, height] = random.four_uniform(number, Draw::energy);
    const double pick = choice * (first + second + third);
    const double k =
        temperature * (square / 2 - log((pick > first ? one : 1) * (pick > first + second ? other : 1)));
    if (!(height * (1 + k / 2 + typical) > 2 * sqrt((1 + k / 2) * typical))) return k;
    ++random.attempt;
    const Real3 normals = random.normal(number, Draw::velocity);
    square = dot(normals, normals);
  }
}

/// u at rest, in the direction of the three normal numbers `unit`. Unequal thermal speeds squeeze the
/// distribution of the largest.
SEMIPIC_HD Real3 juttner_at_rest(const Real3& thermal_speed, const Real3& unit, const RandomStream& random,
                                 std::uint64_t number) {
  const double largest = fmax(thermal_speed.x, fmax(thermal_speed.y, thermal_speed.z));
  if (largest <= 0 || dot(unit, unit) == 0) return {};
  const double k = juttner_energy(largest * largest, dot(unit, unit), random, number);
  return sqrt(k * (k + 2) / dot(unit, unit)) / largest *
         Real3{thermal_speed.x * unit.x, thermal_speed.y * unit.y, thermal_speed.z * unit.z};
}

/// The box sees more of the particles that run with the `drift`, so some of the others are turned round first
/// (Zenitani 2015). `chance` is uniform in (0, 1).
SEMIPIC_HD Real3 set_drifting(const Real3& at_rest, const Real3& drift, double chance) {
  constexpr Kinematics law{true};
  return boosted((-dot(drift, law.velocity(at_rest)) > chance ? -1.0 : 1.0) * at_rest, law.stored(drift));
}

}  // namespace semipic
