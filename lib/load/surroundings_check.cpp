// Looks at what a case puts around its plasma, before anything is allocated.
#include <fmt/format.h>

#include "lib/core/error.hpp"
#include "lib/data/profile_sampler.hpp"
#include "lib/load/cell_range.hpp"
#include "lib/load/warnings.hpp"

namespace semipic::detail {
namespace {

/// A run checks every node, so this need only be quick.
constexpr std::int64_t most_checked_points = std::int64_t{1} << 20;

/// Returns the share of the points where it is not 0. They lie at `fraction` of each cell in `cells`.
double check_points(const Problem& problem, const Profile& profile, const CellRange& cells, double fraction,
                    bool non_negative = false) {
  const CellRange visited = cells.thinned(profile.uses, most_checked_points);
  const Points points = visited.points(problem.grid, {fraction});
  const double time = problem.theta * problem.dt;
  double filled = 0;
  for_each_point_by_row(visited.count(), [&](Int3 p) {
    const Real3 position{points[0][p.x], points[1][p.y], points[2][p.z]};
    const double value = profile(position, time);
    if (!std::isfinite(value) || (non_negative && value < 0))
      throw BadInput(complaint(profile, value, position, time));
    filled += value != 0 ? 1 : 0;
  });
  return filled / static_cast<double>(visited.size());
}

void check_beyond_faces(const Problem& problem, const std::optional<Profiles>& field) {
  if (!field) return;
  for_each_point({3, 2, 3}, [&](Int3 choice) {
    const auto [axis, side, component] = choice;
    if (problem.grid.boundaries[axis][side] != Boundary::open) return;
    Int3 first, count = problem.grid.nodes();
    first[axis] = side * problem.grid.cells[axis];
    count[axis] = 1;
    check_points(problem, (*field)[component], {first, count}, 0);
  });
}

}  // namespace

void check_surroundings(const Case& setup, Warnings& warnings) {
  const Problem& problem = setup.problem;
  const Surroundings& outside = problem.outside;
  const CellRange nodes({}, problem.grid.nodes());
  for (const Profiles* field : {&outside.b_external, &outside.j_external}) {
    for (const Profile& component : *field) check_points(problem, component, nodes, 0);
  }
  check_points(problem, outside.conductivity, nodes, 0, true);
  check_beyond_faces(problem, outside.e_outside);
  check_beyond_faces(problem, outside.b_outside);
  for (std::size_t s = 0; s < setup.species.size(); ++s) {
    const bool unfed =
        problem.has_open_faces() && problem.species[s].inject && setup.species[s].particles_per_cell == 0;
    if (!unfed || !setup.particles_from_file()) continue;
    warnings.push_back(fmt::format(
        "species {0} leaves through the open faces and is not replaced; give it particles_per_cell, "
        "density, drift and thermal_speed, or set species.{0}.inject=false",
        problem.species[s].name));
  }
  if (!problem.has_absorber()) return;
  double absorbing = 0;
  for (const double fraction : {0.125, 0.375, 0.625, 0.875})
    absorbing += check_points(problem, outside.absorber, {{}, problem.grid.cells}, fraction) / 4;
  if (absorbing < 1) return;
  throw BadInput(
      "absorber: it is not 0 anywhere in the box, so it would remove every particle; a body is a comparison, "
      "such as "
      "\"(x-5)^2 + (y-5)^2 < 1\"");
}

}  // namespace semipic::detail
