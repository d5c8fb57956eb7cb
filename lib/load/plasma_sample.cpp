#include "lib/load/plasma_sample.hpp"

#include <algorithm>

#include "lib/load/magnetic_profile.hpp"
#include "lib/load/profile_view.hpp"
#include "lib/load/velocity_sample.hpp"

namespace semipic::detail {
namespace {

constexpr double least_share_of_peak_density = 0.01;

Vec3<bool> varying_axes(const Case& setup) {
  Vec3<bool> varying;
  for (const SpeciesSetup& species : setup.species) {
    varying = either(varying, species.density.uses);
    for (int axis = 0; axis < 3; ++axis) {
      varying = either(varying, ScalarProfile(species.drift, axis, setup.problem.grid).varying());
      varying = either(varying, species.thermal_speed[axis].uses);
    }
    if (species.ampere_share == 0) continue;
    for (const ScalarProfile& b : magnetic_profile(setup)) varying = either(varying, b.varying());
  }
  return varying;
}

SpeciesSample sample_species(const Case& setup, int index, const Points& points) {
  const SpeciesSetup& own = setup.species[index];
  SpeciesSample sample{index, ScalarProfile(own.density).sample(points)};
  const std::array<Samples, 3> flow = Flow(setup, index).sample(points);
  const VelocitySample drawn(setup, index);
  for (int axis = 0; axis < 3; ++axis) {
    const Samples formula = ScalarProfile(own.drift.formulas[axis]).sample(points);
    Samples& drift = sample.drifts.emplace_back(
        points, either(vec_cast<bool>(formula.stride), vec_cast<bool>(flow[axis].stride)));
    for_each_point_by_row(drift.extent, [&](Int3 point) {
      drift.values[drift.index(point)] = formula(point) + flow[axis](point) + drawn.mean[axis];
    });
    sample.thermal_speeds.push_back(ScalarProfile(own.thermal_speed[axis]).sample(points));
    for (double& speed : sample.thermal_speeds.back().values) speed = std::hypot(speed, drawn.spread[axis]);
  }
  return sample;
}

}  // namespace

PlasmaSample::PlasmaSample(const Case& setup) {
  constexpr std::int64_t usual_species = 8;
  const Grid& grid = setup.problem.grid;
  const std::int64_t most = most_glanced_cells / (1 + std::ssize(setup.species) / usual_species);
  const CellRange cells = CellRange({}, grid.cells).thinned(varying_axes(setup), most);
  const Points places = cells.points(grid, {gauss_inset});
  extent = cells.count();
  for (int index = 0; index < std::ssize(setup.species); ++index) {
    if (setup.species[index].particles_per_cell > 0) species.push_back(sample_species(setup, index, places));
  }
  const auto density_at = [&](Int3 point) {
    double density = 0;
    for (const SpeciesSample& one : species) density += one.density(point);
    return density;
  };
  double peak = 0;
  for_each_point_by_row(extent, [&](Int3 point) { peak = std::max(peak, density_at(point)); });
  for_each_point_by_row(extent, [&](Int3 point) {
    if (density_at(point) > least_share_of_peak_density * peak) points.push_back(point);
  });
}

}  // namespace semipic::detail
