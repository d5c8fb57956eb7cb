#include "lib/load/inflow.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <memory>
#include <numbers>
#include <numeric>

#include "lib/core/error.hpp"
#include "lib/load/cell_profile.hpp"
#include "lib/load/magnetic_profile.hpp"
#include "lib/load/speed_limit.hpp"
#include "lib/load/velocity_sample.hpp"
#include "lib/particles/velocity_draw.hpp"

namespace semipic {
namespace {

Samples sample_on_face(const Formula& formula, Sign sign, const Points& points) {
  Samples samples = ScalarProfile(formula).sample(points);
  for_each_point_by_row(samples.extent, [&](Int3 p) {
    if (sign == Sign::non_negative && samples(p) < 0)
      refuse_value(formula, samples(p), {points[0][p.x], points[1][p.y], points[2][p.z]});
  });
  return samples;
}

/// At the middle of each cell's face.
std::vector<FacePlasma> plasma_on_face(const Case& setup, const Feed& feed, const CellRange& cells) {
  const Grid& grid = setup.problem.grid;
  const SpeciesSetup& species = setup.species[feed.species];
  Points points = cells.points(grid, {0.5});
  points[feed.axis] = {(feed.side == 0 ? face_inset : 1 - face_inset) * grid.length[feed.axis]};
  const double per_density = std::copysign(grid.cell_volume() / (4 * std::numbers::pi * feed.per_cell),
                                           setup.problem.species[feed.species].charge_to_mass);
  std::vector<FacePlasma> plasma(cells.size());
  const Samples density = sample_on_face(species.density, Sign::non_negative, points);
  const std::array<Samples, 3> flow = Flow(setup, feed.species).sample(points);
  for (int axis = 0; axis < 3; ++axis) {
    const Samples drift = sample_on_face(species.drift.formulas[axis], Sign::any, points);
    const Samples thermal = sample_on_face(species.thermal_speed[axis], Sign::non_negative, points);
    auto next = plasma.begin();
    for_each_point_by_row(cells.count(), [&](Int3 cell) {
      next->charge = per_density * density(cell);
      next->drift[axis] = drift(cell) + flow[axis](cell);
      next++->thermal_speed[axis] = thermal(cell);
    });
  }
  const auto too_fast = [](const FacePlasma& one) {
    return one.charge != 0 && dot(one.drift, one.drift) >= 1;
  };
  if (setup.problem.scheme.relativistic && std::ranges::any_of(plasma, too_fast))
    detail::refuse_drift(setup.problem.species[feed.species].name);
  return plasma;
}

/// The flux of a Maxwellian is at most its inward drift plus 0.4 of its thermal speed. That of any
/// distribution is at most the drift plus half its spread.
int room_of(const Case& setup, const Feed& feed, const CellRange& face) {
  constexpr double most = 1e8;
  const double share = setup.problem.scheme.relativistic ? 0.5 : 0.4;
  double flux = 0;
  for (const CellRange& cells : face.split(most_sampled_cells)) {
    for (const FacePlasma& plasma : plasma_on_face(setup, feed, cells)) {
      const double drift = std::max((1 - 2 * feed.side) * plasma.drift[feed.axis], 0.0);
      const double bound =
          feed.by_trial ? feed.pace(plasma) : drift + share * plasma.thermal_speed[feed.axis];
      if (plasma.charge != 0) flux = std::max(flux, bound);
    }
  }
  if (setup.problem.scheme.relativistic) flux = std::min(flux, 1.0);
  const double count = feed.per_cell * flux * setup.problem.dt / setup.problem.grid.spacing()[feed.axis];
  if (count > most) {
    throw BadInput(fmt::format(
        "species.{}: a cell of an open face would let in {:.3g} particles in a step; shorten time.dt",
        setup.problem.species[feed.species].name, count));
  }
  return flux > 0 ? static_cast<int>(count * (1 + 1e-9)) + 1 : 0;
}

void prepare_trials(const Case& setup, Feed& feed) {
  const SpeciesSetup& species = setup.species[feed.species];
  const auto differs = [&](const Formula& speed) {
    return speed.text != species.thermal_speed[0].text || speed.value != species.thermal_speed[0].value;
  };
  const bool relativistic = setup.problem.scheme.relativistic;
  feed.by_trial = species.kappa > 0 || species.has_velocity() ||
                  (relativistic && std::ranges::any_of(species.thermal_speed, differs));
  if (!feed.by_trial) return;
  feed.kappa = species.kappa;
  for (int axis = 0; axis < 3; ++axis) feed.velocity[axis] = profile_of(species.velocity[axis]);
  const detail::VelocitySample drawn(setup, feed.species, feed);
  feed.most_drawn = feed.side == 0 ? drawn.most[feed.axis] : -drawn.least[feed.axis];
  // About one particle in ten thousand is faster.
  feed.thermal_reach = species.kappa > 0 ? std::min(4 + 12 / (species.kappa - 1), 13.0) : 4;
  if (relativistic) feed.speed_limit = 1;
}

}  // namespace

std::optional<Inflow> inflow_of(const Case& setup) {
  const Problem& problem = setup.problem;
  if (!problem.injects()) return {};
  Inflow inflow{setup.seed};
  for_each_point({static_cast<int>(setup.species.size()), 3, 2}, [&](Int3 choice) {
    Feed feed{choice.x, choice.y,           choice.z, setup.species[choice.x].particles_per_cell,
              0,        inflow.ids_per_step};
    const bool open = problem.grid.boundaries[feed.axis][feed.side] == Boundary::open;
    if (!open || !problem.species[feed.species].inject || feed.per_cell == 0) return;
    Int3 count = problem.grid.cells;
    count[feed.axis] = 1;
    prepare_trials(setup, feed);
    feed.room = room_of(setup, feed, {{}, count});
    inflow.ids_per_step += static_cast<std::uint64_t>(product(count)) * feed.room;
    if (feed.room > 0) inflow.feeds.push_back(feed);
  });
  // With a common factor, output.particle_stride would keep the particles of the same few cells at every
  // step.
  constexpr std::uint64_t small_primes = 30030;
  while (std::gcd(inflow.ids_per_step, small_primes) != 1) ++inflow.ids_per_step;
  inflow.plasma = [kept = std::make_shared<const Case>(setup)](const Feed& feed, Int3 first, Int3 count) {
    return plasma_on_face(*kept, feed, {first, count});
  };
  inflow.draw = [seed = setup.seed, law = Kinematics{problem.scheme.relativistic}](
                    const Feed& feed, const FacePlasma& plasma, const Real3& position, std::int64_t step,
                    std::uint64_t number) {
    std::array<ProfileCode, 3> formulas;
    for (int axis = 0; axis < 3; ++axis)
      formulas[axis] = {feed.velocity[axis].code.data(), static_cast<int>(feed.velocity[axis].code.size())};
    const RandomStream random{seed, static_cast<std::uint64_t>(feed.species),
                              static_cast<std::uint64_t>(step) + 1};
    return draw_trial({random, law, feed.kappa}, formulas.data(), plasma, position, number);
  };
  return inflow;
}

}  // namespace semipic
