// Curls of profiles. A unit density is a charge density of 1 / (4 pi), so curl B = sum of +-density * drift.
#include "lib/load/magnetic_profile.hpp"

namespace semipic {
namespace {

/// `derivative(profile, axis)` differences one component.
template <class Derivative>
ScalarProfile curl(const Components& field, int component, const Derivative& derivative) {
  const int next = (component + 1) % 3;
  const int last = (component + 2) % 3;
  ScalarProfile result = derivative(field[last], next);
  result.add(derivative(field[next], last), -1);
  return result;
}

}  // namespace

Components components_of(const VectorProfile& vector, const Grid& grid) {
  return {ScalarProfile(vector, 0, grid), ScalarProfile(vector, 1, grid), ScalarProfile(vector, 2, grid)};
}

Components magnetic_profile(const Case& setup) {
  const Grid& grid = setup.problem.grid;
  const Components potential = components_of(setup.fields.a, grid);
  // A need not be periodic, so it is differenced even across a single cell.
  const auto derivative = [&](const ScalarProfile& a, int axis) {
    return a.derivative(axis, grid.spacing()[axis]);
  };
  Components field = components_of(setup.fields.b, grid);
  for (int component = 0; component < 3; ++component)
    field[component].add(curl(potential, component, derivative));
  return field;
}

ScalarProfile mesh_derivative(const ScalarProfile& profile, int axis, const Grid& grid) {
  return grid.nodes()[axis] > 1 ? profile.derivative(axis, grid.spacing()[axis]) : ScalarProfile();
}

Flow::Flow(const Case& setup, int species) : density_(setup.species[species].density) {
  const Grid& grid = setup.problem.grid;
  const SpeciesSetup& own = setup.species[species];
  for (int component = 0; component < 3; ++component) {
    waves_[component] = ScalarProfile(own.drift.modes, component, grid);
  }
  if (own.ampere_share == 0) return;
  const double share =
      setup.problem.species[species].charge_to_mass > 0 ? own.ampere_share : -own.ampere_share;
  const Components field = magnetic_profile(setup);
  const auto derivative = [&](const ScalarProfile& b, int axis) { return mesh_derivative(b, axis, grid); };
  for (int component = 0; component < 3; ++component) {
    flux_[component].add(curl(field, component, derivative), share);
  }
}

std::array<Samples, 3> Flow::sample(const Points& points) const {
  std::array<Samples, 3> flow{waves_[0].sample(points), waves_[1].sample(points), waves_[2].sample(points)};
  if (flux_[0].zero() && flux_[1].zero() && flux_[2].zero()) return flow;
  const Samples density = density_.sample(points);
  for (int component = 0; component < 3; ++component) {
    if (flux_[component].zero()) continue;
    const Samples flux = flux_[component].sample(points);
    Samples sum(points,
                either(either(waves_[component].varying(), flux_[component].varying()), density_.varying()));
    for_each_point_by_row(sum.extent, [&](Int3 point) {
      const double carried = density(point) > 0 ? flux(point) / density(point) : 0;
      sum.values[sum.index(point)] = flow[component](point) + carried;
    });
    flow[component] = std::move(sum);
  }
  return flow;
}

}  // namespace semipic
