// What acts on the plasma from outside, and what the open faces let in. See docs/open-systems.md.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "lib/core/profile.hpp"

namespace semipic {

/// The plasma beyond one cell of an open face.
struct FacePlasma {
  double charge = 0;  ///< of a macro-particle; 0 where there is no plasma
  Real3 drift, thermal_speed;
};

/// A face's profiles are taken this share of the box inside it, where a step at the face has the box's value.
inline constexpr double face_inset = 1e-14;

/// One species' way in through one face.
struct Feed {
  int species = 0;
  int axis = 0, side = 0;
  int per_cell = 0;  ///< macro-particles in a cell's volume
  int room = 0;      ///< no cell lets in more in one step
  /// A step's newcomers are numbered from here, with `room` numbers for each cell of the face, x fastest.
  std::uint64_t first_number = 0;

  // A plasma that is no Maxwellian has no formula for its flux. Its particles are drawn as for loading, as
  // many as would enter at the `pace`, and each is let in with the chance of its inward speed over that. The
  // rare one that is faster carries more charge instead.
  bool by_trial = false;
  double kappa = 0;
  Profiles velocity = {};
  double most_drawn = 0;     ///< inward, of `velocity`
  double thermal_reach = 0;  ///< in thermal speeds
  double speed_limit = HUGE_VAL;

  double pace(const FacePlasma& plasma) const {
    const double drift = std::max((1 - 2 * side) * plasma.drift[axis] + most_drawn, 0.0);
    return std::min(drift + thermal_reach * plasma.thermal_speed[axis], speed_limit);
  }
};

struct Inflow {
  std::uint64_t seed = 0;
  std::vector<Feed> feeds;
  std::uint64_t ids_per_step = 0;  ///< no fewer than the feeds' numbers
  /// For a box of `count` cells that lie on the feed's face, x fastest.
  std::function<std::vector<FacePlasma>(const Feed& feed, Int3 first, Int3 count)> plasma;
  /// The stored velocity that loading would give a particle at a position, for a feed `by_trial`.
  std::function<Real3(const Feed&, const FacePlasma&, const Real3& position, std::int64_t step,
                      std::uint64_t number)>
      draw;
};

struct Surroundings {
  Profiles b_external;  ///< sampled on the nodes, and added to Problem::b_external
  Profiles j_external;
  /// Beyond the open faces. Empty stands for the initial field there.
  std::optional<Profiles> e_outside, b_outside;
  double admittance = 1;
  Profile conductivity;
  Profile absorber;
  /// From `inflow_of` in lib/load/inflow.hpp. A problem that injects cannot be stepped without it.
  std::optional<Inflow> inflow;
};

}  // namespace semipic
