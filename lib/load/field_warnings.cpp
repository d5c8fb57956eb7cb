// Initial fields that do not go with the charges, or with the walls.
#include <fmt/format.h>

#include <cmath>
#include <numeric>
#include <optional>

#include "lib/core/error.hpp"
#include "lib/core/names.hpp"
#include "lib/load/cell_profile.hpp"
#include "lib/load/magnetic_profile.hpp"
#include "lib/load/warnings.hpp"

namespace semipic::detail {
namespace {

namespace limit {
/// Of the larger of the charge and div E, in rms. Below it lies the truncation error of an E that does match.
constexpr double unmatched_share = 0.2;
// Of the peak density.
constexpr double imbalance = 1e-5;
constexpr double divergence_alone = 1e-3;  ///< above that of a shear flow's -u x B
/// Of the peak B.
constexpr double field_at_wall = 0.01;
/// Of the rms over a wall.
constexpr double uniform_part = 0.5;
}  // namespace limit

double mean_of(const std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

double rms_of(const std::vector<double>& values) {
  return std::sqrt(std::inner_product(values.begin(), values.end(), values.begin(), 0.0) /
                   static_cast<double>(values.size()));
}

void remove_mean(std::vector<double>& values) {
  const double mean = mean_of(values);
  for (double& value : values) value -= mean;
}

/// In units of the unit density, and less their means, which a fixed background makes up for.
struct Imbalance {
  Samples charge, divergence;
  double peak_density = 0;
};

Imbalance imbalance_of(const Case& setup) {
  const Grid& grid = setup.problem.grid;
  ScalarProfile divergence;
  for (int axis = 0; axis < 3; ++axis)
    divergence.add(mesh_derivative(ScalarProfile(setup.fields.e, axis, grid), axis, grid));
  Vec3<bool> varying = divergence.varying();
  for (const SpeciesSetup& species : setup.species) varying = either(varying, species.density.uses);
  const CellRange cells = CellRange({}, grid.cells).thinned(varying, most_glanced_cells);
  const Points centres = cells.points(grid, {0.5});
  Imbalance found{{centres, varying}, {centres, varying}};
  const Samples field = divergence.sample(centres);
  for_each_point_by_row(
      cells.count(), [&](Int3 cell) { found.divergence.values[found.divergence.index(cell)] = field(cell); });
  for (std::size_t index = 0; index < setup.species.size(); ++index) {
    if (setup.species[index].particles_per_cell == 0) continue;
    const Samples density = ScalarProfile(setup.species[index].density).sample(gauss_points(grid, cells));
    const double share = std::copysign(1.0 / 8, setup.problem.species[index].charge_to_mass);
    found.peak_density = std::max(found.peak_density, density.peak());
    if (setup.species[index].density.uniform()) continue;
    for_each_point_by_row(2 * cells.count(), [&](Int3 point) {
      found.charge.values[found.charge.index({point.x / 2, point.y / 2, point.z / 2})] +=
          share * density(point);
    });
  }
  remove_mean(found.charge.values);
  remove_mean(found.divergence.values);
  return found;
}

/// A component of B on a wall whose mirror reverses it.
struct ReversedField {
  int axis, side, component;
  double mean, rms;
};

std::vector<ReversedField> reversed_fields(const Case& setup) {
  const Grid& grid = setup.problem.grid;
  const Components field = magnetic_profile(setup);
  std::vector<ReversedField> found;
  for_each_point({3, 2, 3}, [&](Int3 choice) {
    const auto [axis, side, component] = choice;
    if (!field_boundary(grid.boundaries[axis][side]).magnetic.holds(axis, component)) return;
    Vec3<bool> varying = field[component].varying();
    varying[axis] = false;
    Points points = CellRange({}, grid.cells).thinned(varying, most_glanced_cells).points(grid, {0.5});
    points[axis] = {side * grid.length[axis]};
    try {
      const Samples values = field[component].sample(points);
      found.push_back({axis, side, component, mean_of(values.values), rms_of(values.values)});
    } catch (const BadInput&) {
      return;  // loading does not evaluate B on a wall, where a valid field may be singular
    }
  });
  return found;
}

}  // namespace

void warn_of_imbalance(const Case& setup, Warnings& warnings) {
  if (setup.fields.from_charge) return;
  std::optional<Imbalance> found;
  try {
    found = imbalance_of(setup);
  } catch (const BadInput&) {
    return;  // a valid E may be singular between the nodes
  }
  Samples unmatched = found->charge;
  for (std::size_t i = 0; i < unmatched.values.size(); ++i)
    unmatched.values[i] -= found->divergence.values[i];
  const double larger = std::max(rms_of(found->charge.values), rms_of(found->divergence.values));
  if (found->peak_density == 0 || rms_of(unmatched.values) <= limit::unmatched_share * larger) return;
  const bool displaces = setup.problem.scheme.displaces();
  const char* outcome = displaces ? "scheme.gauss=displace will move the electrons to cancel the difference"
                                  : "the run behaves as if a fixed charge made up the difference";
  if (found->charge.peak() > limit::imbalance * found->peak_density) {
    warnings.push_back(fmt::format(
        "the densities leave a local charge imbalance that fields.E does not match (by a density of up to "
        "{:.2g}), and {}; fields.from_charge=true adds the field that they ask for",
        unmatched.peak(), outcome));
  } else if (displaces && unmatched.peak() > limit::divergence_alone * found->peak_density) {
    warnings.push_back(fmt::format(
        "fields.E has a divergence that the densities do not match (by a density of up to {:.2g}), "
        "and {}; put that charge in a density, and use fields.from_charge=true",
        unmatched.peak(), outcome));
  }
}

void warn_of_walls(const Case& setup, double peak_b, Warnings& warnings) {
  for (const ReversedField& b : reversed_fields(setup)) {
    const Boundary wall = setup.problem.grid.boundaries[b.axis][b.side];
    const bool is_normal = b.component == b.axis;
    if (std::abs(b.mean) <= std::max(limit::field_at_wall * peak_b, limit::uniform_part * b.rms)) continue;
    if (is_normal && setup.species.empty()) continue;
    warnings.push_back(
        fmt::format("fields.B has a uniform part (B.{} = {:.3g}) that the {} wall at {} {} will not hold: "
                    "{}; give that part "
                    "as fields.B_external",
                    "xyz"[b.component], b.mean, name_of(wall), b.side == 0 ? "low" : "high", "xyz"[b.axis],
                    is_normal ? "for particles it fades to 0 over the last cell" : "it launches waves"));
    return;
  }
}

bool b_is_tied_to_a_wall(const Case& setup, double peak_b) {
  return std::ranges::any_of(reversed_fields(setup), [&](const ReversedField& b) {
    return b.component == b.axis && b.rms > limit::field_at_wall * peak_b;
  });
}

}  // namespace semipic::detail
