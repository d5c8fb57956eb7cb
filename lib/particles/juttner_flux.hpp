// The particles that a drifting Maxwell-Juettner plasma sends through a face. docs/relativity.md derives it.
#pragma once

#include "lib/core/surroundings.hpp"
#include "lib/data/random.hpp"
#include "lib/physics/relativity.hpp"

namespace semipic::detail {

/// The mean of gamma in the box's frame. `temperature` is in m c^2.
double mean_lorentz_factor(double temperature, double drift_speed);

/// It is worked out in the frame that slides along the face with the plasma. y is the inward rapidity there.
struct JuttnerFlux {
  JuttnerFlux() = default;
  JuttnerFlux(const FacePlasma& plasma, int normal_axis, int side);

  SEMIPIC_HD double log_density(double y) const {
    const double half = sinh((y - drift_y) / 2);
    return log(sinh(2 * y) / 2) - 2 * half * half / temperature;
  }

  /// u of one newcomer, by rejection. About one attempt in ten succeeds.
  SEMIPIC_HD Real3 draw(RandomStream random, std::uint64_t number) const {
    constexpr double turn = 6.283185307179586477;
    const double inward_drift = inward * sinh(drift_y);
    if (temperature == 0) return boosted(in_box_axes(inward_drift, 0, 0), frame);
    for (;; ++random.attempt) {
      const auto [place, height, energy, angle] = random.four_uniform(number, Draw::inward_speed);
      const double y = low + place * (high - low);
      if (log(height) > log_density(y) - log_peak) continue;
      const double excess = -temperature / cosh(drift_y) * log(energy);
      const double along = sqrt(excess * (excess + 2 * cosh(y)));
      return boosted(in_box_axes(inward * sinh(y), along * cos(turn * angle), along * sin(turn * angle)),
                     frame);
    }
  }

  SEMIPIC_HD Real3 in_box_axes(double normal, double next, double last) const {
    return axis == 0   ? Real3{normal, next, last}
           : axis == 1 ? Real3{last, normal, next}
                       : Real3{next, last, normal};
  }

  int axis = 0;
  double inward = 1, temperature = 0, drift_y = 0;
  Real3 frame;                             ///< its four-velocity
  double low = 0, high = 0, log_peak = 0;  ///< beyond these y the density is below e^-40 of its peak
  double flux = 0;                         ///< of a unit density in the box's frame
};

}  // namespace semipic::detail
