// The SI value of each code unit, for protons or electrons at a reference density n0. The code's units are
// Gaussian, so its unit density is a charge density of 1 / (4 pi).
#pragma once

#include <cmath>
#include <numbers>

namespace semipic {

struct SiUnits {
  // CODATA 2018
  static constexpr double speed = 299792458.0;
  static constexpr double charge = 1.602176634e-19;
  static constexpr double mass = 1.67262192369e-27;
  static constexpr double permittivity = 8.8541878128e-12;

  static constexpr double electron_mass = 9.1093837015e-31;

  double density;  ///< n0, per cubic metre
  double unit_mass = mass;

  double time() const { return std::sqrt(permittivity * unit_mass / (density * charge * charge)); }
  double length() const { return speed * time(); }
  double magnetic() const { return unit_mass / (charge * time()); }
  double electric() const { return speed * magnetic(); }
  double charge_density() const { return 4 * std::numbers::pi * charge * density; }
  double current_density() const { return speed * charge_density(); }
  double pressure() const { return 4 * std::numbers::pi * density * unit_mass * speed * speed; }
  /// The number of singly charged particles in a macro-charge of 1.
  double particles_per_charge() const { return 4 * std::numbers::pi * density * std::pow(length(), 3); }
};

}  // namespace semipic
