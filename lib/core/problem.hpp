// The physics that stays fixed through a run. Units: Gaussian, c = 1, lengths in d_i, times in 1/w_pi.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "lib/core/grid.hpp"
#include "lib/core/surroundings.hpp"

namespace semipic {

enum class Shape { cic, tsc };

struct Smoothing {
  int stencil = 7;  ///< 7 or 27
  int passes = 0;
  double alpha = 0.5;  ///< centre weight of the 7-point filter
};

/// Departures from the papers' step. See docs/method.md and docs/relativity.md.
struct Scheme {
  enum class MagneticField { step, centred, filtered };
  enum class Gauss { off, displace };

  MagneticField magnetic_field = MagneticField::step;
  Gauss gauss = Gauss::off;
  /// What a particle keeps as its `velocity` is then u = gamma v.
  bool relativistic = false;

  bool centres_b() const { return magnetic_field != MagneticField::step; }
  /// In a flow near c, E and v x B cancel only if both are smoothed alike.
  bool filters_b() const {
    return magnetic_field == MagneticField::filtered || (relativistic && centres_b());
  }
  bool displaces() const { return gauss == Gauss::displace; }
};

struct Species {
  std::string name;
  double charge_to_mass = 1;
  AtWalls at_walls = AtWalls::reflect;
  bool inject = true;  ///< through open faces
};

struct Problem {
  Grid grid;
  double dt = 1;
  double theta = 0.5;
  Shape shape = Shape::cic;
  Smoothing smoothing;
  Real3 b_external;  ///< felt by particles only, and not counted in the energy
  std::vector<Species> species;
  Scheme scheme = {};
  Surroundings outside = {};

  /// The electrons are the negative species with at least half the largest |q/m| of those.
  bool is_electron(const Species& one) const {
    return one.charge_to_mass < 0 && std::none_of(species.begin(), species.end(), [&](const Species& other) {
             return other.charge_to_mass < 2 * one.charge_to_mass;
           });
  }

  /// The faces of the box that remove a species' particles: bit 2 axis for the low one, and the next bit for
  /// the high one.
  unsigned exits_of(const Species& one) const {
    unsigned exits = 0;
    for (int face = 0; face < 6; ++face) {
      const auto rule = detail::particle_boundary(grid.boundaries[face / 2][face % 2], one.at_walls);
      if (rule == detail::ParticleBoundary::absorbing) exits |= 1U << face;
    }
    return exits;
  }
  bool has_exits() const {
    return std::any_of(species.begin(), species.end(),
                       [&](const Species& one) { return exits_of(one) != 0; });
  }

  bool has_open_faces() const { return grid.open_faces() != 0; }
  bool has_antenna() const { return !outside.j_external.zero(); }
  bool has_layer() const { return !outside.conductivity.zero(); }
  bool has_absorber() const { return !outside.absorber.zero() && !species.empty(); }
  bool injects() const {
    return has_open_faces() &&
           std::any_of(species.begin(), species.end(), [](const Species& one) { return one.inject; });
  }
  /// Whether particles can end in the box or on its walls, and leave their charge there.
  bool stops_particles() const {
    return has_absorber() || std::any_of(species.begin(), species.end(), [&](const Species& one) {
             return exits_of(one) != grid.open_faces();
           });
  }
  /// Whether the field equation has more terms than a closed box's operator.
  bool damps_fields() const { return has_open_faces() || has_layer(); }
  /// Whether Gauss's law must count a charge that no particle carries.
  bool holds_charge() const { return stops_particles() || has_antenna() || has_layer(); }
  bool exchanges_energy() const { return has_open_faces() || holds_charge(); }
};

}  // namespace semipic
