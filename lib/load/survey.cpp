// Samples a case's profiles at the points that the loader uses, in an even selection of the cells.
#include "lib/load/survey.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "lib/case/idle_keys.hpp"
#include "lib/core/error.hpp"
#include "lib/load/cell_profile.hpp"
#include "lib/load/magnetic_profile.hpp"
#include "lib/load/speed_limit.hpp"
#include "lib/load/velocity_sample.hpp"
#include "lib/load/warnings.hpp"

namespace semipic {
namespace {

/// Cells visited for each formula, counting only the axes that it uses: a few seconds' work at worst.
constexpr std::int64_t most_checked_cells = std::int64_t{1} << 21;
using detail::most_glanced_cells;
constexpr Vec3<bool> all_axes{true, true, true};

/// Means over the cells of a box.
struct Coverage {
  double value = 0;
  double filled = 0;    ///< the share of the volume where the formula is not 0
  double occupied = 0;  ///< the share of the cells where it is not 0 throughout
  double peak = 0;
  bool thinned = false;
};

Coverage coverage_of(const Formula& formula, Sign sign, const Grid& grid, const CellRange& box,
                     std::int64_t most) {
  const CellRange visited = box.thinned(formula.uses, most);
  Coverage sum;
  sum.thinned = visited.size() < box.thinned(formula.uses, box.size()).size();
  for (const CellRange& cells : visited.split(most_sampled_cells)) {
    const CellProfile profile(formula, sign, grid, cells);
    const std::vector<double>& values = profile.samples().values;
    const double mean =
        std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
    sum.value += mean * static_cast<double>(cells.size());
    sum.peak = std::max(sum.peak, profile.peak());
    for_each_point_by_row(cells.count(), [&](Int3 cell) {
      sum.filled += profile.filled(cell);
      sum.occupied += profile.filled(cell) > 0 ? 1 : 0;
    });
  }
  const auto count = static_cast<double>(visited.size());
  return {sum.value / count, sum.filled / count, sum.occupied / count, sum.peak, sum.thinned};
}

/// Exact when the share is 1, however large the count.
std::uint64_t share_of(std::uint64_t count, double share) {
  return share == 1 ? count : static_cast<std::uint64_t>(std::llround(static_cast<double>(count) * share));
}

SpeciesSurvey survey_listed(const std::vector<ListedParticle>& particles, const Grid& grid) {
  SpeciesSurvey survey{particles.size(), std::min<std::uint64_t>(particles.size(), product(grid.cells))};
  for (const ListedParticle& particle : particles) {
    survey.charge += particle.charge;
    if (norm(particle.velocity) > norm(survey.peak_drift)) survey.peak_drift = particle.velocity;
  }
  survey.fastest = norm(survey.peak_drift);
  return survey;
}

SpeciesSurvey survey_generated(const Case& setup, int index) {
  constexpr double thermal_tail = 4;  // standard deviations
  const Grid& grid = setup.problem.grid;
  const SpeciesSetup& species = setup.species[index];
  const CellRange box({}, grid.cells);
  const auto cover = [&](const Formula& formula, Sign sign) {
    return coverage_of(formula, sign, grid, box, most_checked_cells);
  };
  const Coverage density = cover(species.density, Sign::non_negative);
  const auto flow = Flow(setup, index).sample(gauss_points(grid, box.thinned(all_axes, most_glanced_cells)));
  SpeciesSurvey survey;
  for (int axis = 0; axis < 3; ++axis) {
    survey.peak_thermal_speed[axis] = cover(species.thermal_speed[axis], Sign::non_negative).peak;
    survey.peak_drift[axis] = cover(species.drift.formulas[axis], Sign::any).peak + flow[axis].peak();
  }
  if (species.particles_per_cell == 0) return {};
  const detail::VelocitySample drawn(setup, index);
  if (setup.problem.scheme.relativistic && drawn.peak_speed - norm(survey.peak_drift) >= 1)
    detail::refuse_drift(setup.problem.species[index].name, true);
  const Real3 spread = survey.peak_thermal_speed;
  survey.fastest =
      norm(survey.peak_drift) + drawn.peak_speed + thermal_tail * std::max({spread.x, spread.y, spread.z});
  for (int axis = 0; axis < 3; ++axis) {
    survey.peak_thermal_speed[axis] = std::hypot(spread[axis], drawn.spread[axis]);
    survey.peak_drift[axis] += std::abs(drawn.mean[axis]);
  }
  const auto cells = static_cast<std::uint64_t>(box.size());
  const double volume = grid.length.x * grid.length.y * grid.length.z;
  survey.particles = share_of(cells * species.particles_per_cell, density.filled);
  survey.occupied_cells = share_of(cells, density.occupied);
  survey.charge = std::copysign(density.value * volume / (4 * std::numbers::pi),
                                setup.problem.species[index].charge_to_mass);
  survey.peak_density = density.peak;
  survey.estimated = density.thinned;
  return survey;
}

void check_field(const VectorProfile& field, const Grid& grid, Int3 points, Location location) {
  for (const Formula& formula : field.formulas) {
    const CellRange visited = CellRange({}, points).thinned(formula.uses, most_checked_cells);
    for (const CellRange& part : visited.split(most_sampled_cells)) {
      ScalarProfile(formula).sample(part.points(grid, {place_in_cell(location)}));
    }
  }
}

Points glanced_points(const Grid& grid, const ScalarProfile& profile) {
  return CellRange({}, grid.cells).thinned(profile.varying(), most_glanced_cells).points(grid, {0.5});
}

double peak_magnetic_field(const Case& setup) {
  const Grid& grid = setup.problem.grid;
  const Components field = magnetic_profile(setup);
  const Vec3<bool> varying = either(field[0].varying(), either(field[1].varying(), field[2].varying()));
  const CellRange cells = CellRange({}, grid.cells).thinned(varying, most_glanced_cells);
  const Points points = cells.points(grid, {0.5});
  const std::array b{field[0].sample(points), field[1].sample(points), field[2].sample(points)};
  double peak = 0;
  for_each_point_by_row(cells.count(), [&](Int3 cell) {
    peak = std::max(peak, norm(setup.problem.b_external + Real3{b[0](cell), b[1](cell), b[2](cell)}));
  });
  return peak;
}

void warn_of_divergence(const Case& setup, std::vector<std::string>& warnings) {
  constexpr double truncation_error = 0.05;  // of the terms that should cancel
  const Grid& grid = setup.problem.grid;
  ScalarProfile divergence;
  double largest_term = 0;
  for (int axis = 0; axis < 3; ++axis) {
    const ScalarProfile term = mesh_derivative(ScalarProfile(setup.fields.b, axis, grid), axis, grid);
    largest_term = std::max(largest_term, term.sample(glanced_points(grid, term)).peak());
    divergence.add(term);
  }
  const double peak = divergence.sample(glanced_points(grid, divergence)).peak();
  if (peak <= truncation_error * largest_term) return;
  warnings.push_back(fmt::format(
      "fields.B has a divergence (div B up to {:.3g}), which the run keeps; a field from fields.A has none",
      peak));
}

void warn_of_plasma(const Case& setup, Survey& survey) {
  double net = 0;
  double gross = 0;
  double accuracy = 1e-4;  // of the sums over cells
  for (std::size_t index = 0; index < survey.species.size(); ++index) {
    SpeciesSurvey& species = survey.species[index];
    const double speed = species.fastest;
    species.exceeds_light = speed > 1 && !setup.problem.scheme.relativistic;
    if (species.exceeds_light) {
      survey.warnings.push_back(fmt::format(
          "species {} has speeds up to about {:.3g}, above the speed of light (c = 1), and the model "
          "is not relativistic without scheme.relativistic=true",
          setup.problem.species[index].name, speed));
    }
    net += species.charge;
    gross += std::abs(species.charge);
    if (species.estimated) accuracy = 0.03;
  }
  if (std::abs(net) <= accuracy * gross) return;
  if (setup.fields.from_charge && !setup.fields_from_file() && detail::has_pec_wall(setup.problem.grid))
    return;
  survey.warnings.push_back(fmt::format(
      "the plasma has a net charge of {:.3g}; it behaves as if a fixed background made it neutral", net));
}

void survey_particles(const Case& setup, Survey& survey) {
  const Grid& grid = setup.problem.grid;
  std::uint64_t occupied_cells = 1;
  for (std::size_t index = 0; index < setup.species.size(); ++index) {
    const auto& listed = setup.species[index].listed;
    SpeciesSurvey& species = survey.species[index];
    species = listed ? survey_listed(*listed, grid) : survey_generated(setup, static_cast<int>(index));
    survey.particles += species.particles;
    occupied_cells = std::max(occupied_cells, species.occupied_cells);
  }
  survey.particles_per_cell = static_cast<double>(survey.particles) / static_cast<double>(occupied_cells);
  if (setup.problem.scheme.relativistic) detail::find_peak_speeds(setup, survey);
  warn_of_plasma(setup, survey);
}

void survey_fields(const Case& setup, Survey& survey) {
  const Grid& grid = setup.problem.grid;
  check_field(setup.fields.e, grid, grid.nodes(), Location::node);
  check_field(setup.fields.b, grid, grid.cells, Location::cell);
  check_field(setup.fields.a, grid, grid.cells + Int3{1, 1, 1}, Location::node);
  try {
    survey.peak_b = peak_magnetic_field(setup);
    warn_of_divergence(setup, survey.warnings);
  } catch (const BadInput&) {
    // These differences use points that loading does not, where a valid field may be singular.
    survey.warnings.emplace_back(
        "fields.B or fields.A is singular between mesh points, so div B was not checked");
  }
}

}  // namespace

Survey survey_case(const Case& setup) {
  Survey survey{.warnings = detail::idle_keys(setup)};
  survey.species.resize(setup.species.size());
  if (!setup.fields_from_file()) survey_fields(setup, survey);
  if (!setup.particles_from_file()) survey_particles(setup, survey);
  detail::check_surroundings(setup, survey.warnings);
  return survey;
}

double leaving_share(const Problem& problem, const Survey& survey, Int3 cells, Vec3<bool> open) {
  double leavers = 0;
  for (const SpeciesSurvey& species : survey.species) {
    double staying = 1;
    for (int axis = 0; axis < 3; ++axis) {
      const double spread = velocity_spread(problem, species.peak_thermal_speed[axis]);
      const double mean_speed =
          std::hypot(species.peak_drift[axis], spread * std::sqrt(2 / std::numbers::pi));
      const double crossings = mean_speed * problem.dt / (cells[axis] * problem.grid.spacing()[axis]);
      if (open[axis]) staying *= 1 - std::tanh(crossings);
    }
    leavers += (1 - staying) * static_cast<double>(species.particles);
  }
  return leavers / std::max(static_cast<double>(survey.particles), 1.0);
}

double leaving_share(const Problem& problem, const Survey& survey) {
  const Int3 nodes = problem.grid.nodes();
  return leaving_share(problem, survey, {1, 1, 1}, {nodes.x > 1, nodes.y > 1, nodes.z > 1});
}

double cells_drifted(const Problem& problem, const Survey& survey, double mach) {
  double cells = 0;
  for (const SpeciesSurvey& species : survey.species) {
    for (int axis = 0; axis < 3; ++axis) {
      const double drift = std::abs(species.peak_drift[axis]);
      if (problem.grid.nodes()[axis] > 1 && drift > mach * species.peak_thermal_speed[axis])
        cells = std::max(cells, drift * problem.dt / problem.grid.spacing()[axis]);
    }
  }
  return cells;
}

Population population_of(const Case& setup, Int3 first, Int3 cells) {
  const Grid& grid = setup.problem.grid;
  const CellRange box(first, cells);
  const auto count = static_cast<std::uint64_t>(box.size());
  const double share = static_cast<double>(count) / static_cast<double>(product(grid.cells));
  // All the boxes of a decomposition together cost about as much as one survey.
  const auto most =
      static_cast<std::int64_t>(std::max<std::uint64_t>(share_of(most_checked_cells / 8, share), 64));
  Population population;
  for (const SpeciesSetup& species : setup.species) {
    if (species.listed) {
      const std::uint64_t listed = share_of(species.listed->size(), share);
      population.particles += listed;
      population.occupied_bins += std::min(listed, count);
    } else if (species.particles_per_cell > 0) {
      const Coverage density = coverage_of(species.density, Sign::non_negative, grid, box, most);
      population.particles += share_of(count * species.particles_per_cell, density.occupied);
      population.occupied_bins += share_of(count, density.occupied);
    }
  }
  return population;
}

}  // namespace semipic
