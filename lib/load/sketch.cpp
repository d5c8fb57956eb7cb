#include "lib/load/sketch.hpp"

#include <algorithm>
#include <cmath>

#include "lib/core/error.hpp"
#include "lib/load/magnetic_profile.hpp"

namespace semipic {
namespace {

constexpr std::int64_t most_samples = 1 << 15;

/// The largest ratio between two values of one plane across `axis`.
double contrast_in_planes(const Samples& values, int axis) {
  std::vector<double> least(values.extent[axis], HUGE_VAL), most(values.extent[axis], 0);
  for_each_point_by_row(values.extent, [&](Int3 point) {
    least[point[axis]] = std::min(least[point[axis]], values(point));
    most[point[axis]] = std::max(most[point[axis]], values(point));
  });
  double contrast = 1;
  for (std::size_t plane = 0; plane < most.size(); ++plane)
    contrast = std::max(contrast, most[plane] / least[plane]);
  return contrast;
}

PlasmaSketch sketch_of_profiles(const Case& setup) {
  const Problem& problem = setup.problem;
  const Vec3<bool> all{true, true, true};
  const Points points =
      CellRange({}, problem.grid.cells).thinned(all, most_samples).points(problem.grid, {0.5});
  const double h = problem.theta * problem.dt;
  Samples stiffness(points, all);  // 1 + mu
  std::ranges::fill(stiffness.values, 1.0);
  double lightest = 0;
  for (std::size_t s = 0; s < setup.species.size(); ++s) {
    const double charge_to_mass = std::abs(problem.species[s].charge_to_mass);
    const Samples density = ScalarProfile(setup.species[s].density).sample(points);
    for_each_point_by_row(stiffness.extent, [&](Int3 point) {
      stiffness.values[stiffness.index(point)] += density(point) * charge_to_mass * h * problem.dt / 2;
    });
    lightest = std::max(lightest, charge_to_mass);
  }

  const Components field = magnetic_profile(setup);
  const std::array b{field[0].sample(points), field[1].sample(points), field[2].sample(points)};
  PlasmaSketch sketch{.known = true};
  std::vector<bool> row_filled(stiffness.extent.y * stiffness.extent.z);
  for_each_point_by_row(stiffness.extent, [&](Int3 point) {
    const double mu = stiffness(point) - 1;
    sketch.mean_mu += mu / static_cast<double>(stiffness.values.size());
    if (mu == 0) return;
    row_filled[point.z * stiffness.extent.y + point.y] = true;
    const Real3 position{points[0][point.x], points[1][point.y], points[2][point.z]};
    const Real3 here = problem.b_external + problem.outside.b_external(position) +
                       Real3{b[0](point), b[1](point), b[2](point)};
    sketch.gyration = std::max(sketch.gyration, lightest * std::sqrt(dot(here, here)) * problem.dt / 2);
  });
  const auto [least, most] = std::ranges::minmax(stiffness.values);
  sketch.peak_mu = most - 1;
  sketch.contrast = most / least;
  for (int axis = 0; axis < 3; ++axis) sketch.contrast_in_planes[axis] = contrast_in_planes(stiffness, axis);
  sketch.filled = static_cast<double>(std::count(row_filled.begin(), row_filled.end(), true)) /
                  static_cast<double>(row_filled.size());
  return sketch;
}

}  // namespace

PlasmaSketch sketch_plasma(const Case& setup) {
  const auto is_listed = [](const SpeciesSetup& species) { return species.listed.has_value(); };
  if (!setup.initial_state.empty() || std::ranges::any_of(setup.species, is_listed)) return {};
  try {
    return sketch_of_profiles(setup);
  } catch (const BadInput&) {
    return {};  // a valid profile may be singular at points that loading does not use
  }
}

}  // namespace semipic
