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

void check_relativistic(const std::vector<FacePlasma>& face, const std::string& species) {
  for (const auto& [charge, drift, spread] : face) {
    if (charge == 0) continue;
    if (!(dot(drift, drift) < 1)) detail::refuse_drift(species);
    if (spread.x == spread.y && spread.x == spread.z) continue;
    throw BadInput(
        fmt::format("species.{}.thermal_speed: with scheme.relativistic an open face lets in only a plasma "
                    "of one temperature; give one thermal speed, or inject=false",
                    species));
  }
}

/// At the middle of each cell's face, and a hair inside the box, where a step at the face has the box's
/// value.
std::vector<FacePlasma> plasma_on_face(const Case& setup, const Feed& feed, const CellRange& cells) {
  constexpr double hair = 1e-14;
  const Grid& grid = setup.problem.grid;
  const SpeciesSetup& species = setup.species[feed.species];
  Points points = cells.points(grid, {0.5});
  points[feed.axis] = {(feed.side == 0 ? hair : 1 - hair) * grid.length[feed.axis]};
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
  if (setup.problem.scheme.relativistic) check_relativistic(plasma, setup.problem.species[feed.species].name);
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
      if (plasma.charge != 0) flux = std::max(flux, drift + share * plasma.thermal_speed[feed.axis]);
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
  return inflow;
}

}  // namespace semipic
