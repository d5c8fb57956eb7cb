// What the positions, the weights and the number of a case's particles do to its plasma.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <map>
#include <set>

#include "lib/diagnostics/species_moments.hpp"
#include "lib/load/lattice.hpp"
#include "lib/load/spline.hpp"
#include "lib/load/warnings.hpp"

namespace semipic::detail {
namespace {

/// The table of warnings in docs/case.md quotes these.
namespace limit {
constexpr double drift_to_thermal_speed = 0.25;
constexpr double cells_drifted = 1;     ///< in the whole run
constexpr double unshared_noise = 0.1;  ///< of the charge on one set of random positions
constexpr double weight_ratio = 3;
constexpr double energy_ratio = 2;  ///< of the macro-particles
constexpr double collision_times = 10;
constexpr int quiet_particles = 16;
constexpr double corner_error = 0.02;
constexpr double pressure_bias = 0.1;
}  // namespace limit

int placer_of(const Case& setup, int species) {
  return setup.species[species].positions_from.value_or(species);
}

const std::string& name_of(const Case& setup, int species) { return setup.problem.species[species].name; }

/// The species on whose random positions the charges do not cancel.
std::vector<std::string> noisy_species(const Case& setup, const PlasmaSample& plasma) {
  std::map<int, std::vector<const SpeciesSample*>> by_placer;
  for (const SpeciesSample& species : plasma.species) {
    const int placer = placer_of(setup, species.index);
    if (setup.species[placer].loading == Loading::random) by_placer[placer].push_back(&species);
  }
  double all = 0;
  for (const SpeciesSample& species : plasma.species) {
    for (const Int3 point : plasma.points) all += species.density(point);
  }
  std::vector<std::string> names;
  for (const auto& [placer, sharers] : by_placer) {
    double unshared = 0;
    for (const Int3 point : plasma.points) {
      double net = 0;
      for (const SpeciesSample* species : sharers)
        net += std::copysign(species->density(point), setup.problem.species[species->index].charge_to_mass);
      unshared += std::abs(net);
    }
    if (unshared > limit::unshared_noise * all) names.push_back(name_of(setup, placer));
  }
  return names;
}

/// By its rms speeds along an axis that the mesh resolves.
bool drifts_through_cells(const Case& setup, const PlasmaSample& plasma, const SpeciesSample& species) {
  const Grid& grid = setup.problem.grid;
  const double duration = static_cast<double>(setup.steps) * setup.problem.dt;
  for (int axis = 0; axis < 3; ++axis) {
    double charge = 0, drift = 0, thermal = 0;
    for (const Int3 point : plasma.points) {
      charge += species.density(point);
      drift += species.density(point) * std::pow(species.drifts[axis](point), 2);
      thermal += species.density(point) * std::pow(species.thermal_speeds[axis](point), 2);
    }
    if (grid.cells[axis] == 1 || std::sqrt(drift) <= limit::drift_to_thermal_speed * std::sqrt(thermal))
      continue;
    if (std::sqrt(drift / charge) * duration > limit::cells_drifted * grid.spacing()[axis]) return true;
  }
  return false;
}

void warn_of_frozen_noise(const Case& setup, const PlasmaSample& plasma, Warnings& warnings) {
  // The displacement cancels the long waves of that charge, and the filter hides the short ones.
  if (setup.problem.scheme.displaces() && setup.problem.smoothing.passes > 0) return;
  const auto drifting = std::ranges::find_if(plasma.species, [&](const SpeciesSample& species) {
    return drifts_through_cells(setup, plasma, species);
  });
  if (drifting == plasma.species.end()) return;
  const std::vector<std::string> noisy = noisy_species(setup, plasma);
  if (noisy.empty()) return;
  warnings.push_back(fmt::format(
      "species {} drifts, and the independent random positions of {} leave a fixed charge on the "
      "mesh that scatters it; load ions on the electrons with positions_from, or use loading=lattice",
      name_of(setup, drifting->index), fmt::join(noisy, ", ")));
}

/// Collisions between macro-particles share out the energy by particle, not by charge. Their rate is about
/// w_pe over the heavy particles in a cell, and over the Debye lengths in a cell if those are many.
void warn_of_weights(const Case& setup, const PlasmaSample& plasma, Warnings& warnings) {
  struct Mean {
    int index;
    double weight, per_cell, temperature;
  };
  std::vector<Mean> warm;
  double frequency = 0, spread = 0;
  for (const SpeciesSample& species : plasma.species) {
    const SpeciesSetup& own = setup.species[species.index];
    const double charge_to_mass = std::abs(setup.problem.species[species.index].charge_to_mass);
    double charge = 0, filled = 0, squares = 0;
    for (const Int3 point : plasma.points) {
      const Real3 speed = species.thermal_speed(point);
      charge += species.density(point);
      filled += species.density(point) > 0 ? 1 : 0;
      squares += species.density(point) * dot(speed, speed) / 3;
    }
    frequency += charge_to_mass * charge;
    spread += charge_to_mass * squares;
    const double per_cell = own.particles_per_cell;
    if (squares > 0)
      warm.push_back(
          {species.index, charge / filled / per_cell, per_cell, squares / charge / charge_to_mass});
  }
  if (warm.empty()) return;
  const auto [light, heavy] = std::ranges::minmax(warm, {}, &Mean::weight);
  if (heavy.weight < limit::weight_ratio * light.weight) return;
  if (heavy.weight * heavy.temperature < limit::energy_ratio * light.weight * light.temperature) return;
  const double thermal_speed = std::sqrt(spread / frequency);
  frequency = std::sqrt(frequency / static_cast<double>(plasma.points.size()));
  double debye_lengths = 1;
  for (int axis = 0; axis < 3; ++axis) {
    if (setup.problem.grid.cells[axis] > 1)
      debye_lengths = std::max(debye_lengths, setup.problem.grid.spacing()[axis] * frequency / thermal_speed);
  }
  const double duration = static_cast<double>(setup.steps) * setup.problem.dt;
  if (duration * frequency <= limit::collision_times * heavy.per_cell * debye_lengths) return;
  warnings.push_back(
      fmt::format("the particles of species {0} carry {1:.3g} times the charge of those of {2}, so over this "
                  "run numerical "
                  "collisions will pass heat from {0} to {2}; bring their particles_per_cell in proportion "
                  "to their densities",
                  name_of(setup, heavy.index), heavy.weight / light.weight, name_of(setup, light.index)));
}

/// The greatest error of the density where the walls of two axes meet. The mirrors there give a rank-1
/// lattice its own image, not its continuation.
double corner_error(const Problem& problem, const Lattice& lattice, int sites, int first, int second) {
  const int width = support_of(problem.shape);
  const auto folded = [&](double s) { return 2 * (spline(width, s) + spline(width, 1 + s)); };
  double error = 0;
  for (const bool opposite : {false, true}) {
    double corner = 0, along_first = 0, along_second = 0;
    for (int site = 0; site < sites; ++site) {
      const Real3 s = lattice.offset(site);
      const double a = folded(s[first]), b = folded(opposite ? 1 - s[second] : s[second]);
      corner += a * b;
      along_first += a;
      along_second += b;
    }
    error = std::max(error, std::abs(corner * sites / (along_first * along_second) - 1));
  }
  return error;
}

void warn_of_lattice(const Case& setup, int index, Warnings& warnings) {
  constexpr int fine_enough = 4096;
  const SpeciesSetup& own = setup.species[index];
  const Grid& grid = setup.problem.grid;
  const int per_site = own.loading == Loading::quiet ? 2 : 1;
  const int sites = (own.particles_per_cell - 1) / per_site + 1;
  if (own.loading == Loading::random || own.positions_from || sites > fine_enough) return;
  const Lattice lattice = make_lattice(grid, sites);
  double error = 0;
  for (int axis = 0; axis < 3; ++axis) {
    const int next = (axis + 1) % 3;
    if (!grid.periodic(axis) && !grid.periodic(next))
      error = std::max(error, corner_error(setup.problem, lattice, sites, axis, next));
  }
  if (error <= limit::corner_error) return;
  const int axes = int{grid.cells.x > 1} + int{grid.cells.y > 1} + int{grid.cells.z > 1};
  warnings.push_back(fmt::format(
      "species.{}.particles_per_cell = {} makes no regular lattice, so the density is {:.2g}% off "
      "where two walls meet; use a count such as {}",
      name_of(setup, index), own.particles_per_cell, 100 * error,
      per_site * std::pow(std::ceil(std::pow(sites, 1.0 / axes)), axes)));
}

void warn_of_quiet_start(const Case& setup, int index, Warnings& warnings) {
  const SpeciesSetup& own = setup.species[index];
  if (own.loading != Loading::quiet || !own.warm() || own.particles_per_cell >= limit::quiet_particles)
    return;
  warnings.push_back(
      fmt::format("species.{}.particles_per_cell = {} gives a quiet start only {} values of vx in a cell, "
                  "which are beams "
                  "and no Maxwellian; use at least {}, or loading=lattice",
                  name_of(setup, index), own.particles_per_cell, (own.particles_per_cell + 1) / 2,
                  limit::quiet_particles));
}

/// A node's own flow takes the share sum W^2 / (sum W)^2 of the variance.
void warn_of_pressure(const Case& setup, Warnings& warnings) {
  const int width = support_of(setup.problem.shape);
  double share = 1;
  for (int axis = 0; axis < 3; ++axis) share *= setup.problem.grid.cells[axis] > 1 ? spline(2 * width, 0) : 1;
  std::set<int> asked;
  for (const DiagnosticRequest& request : setup.diagnostics) {
    const auto* projection = std::get_if<ProjectionRequest>(&request.what);
    if (projection == nullptr) continue;
    for (const MeshQuantity& quantity : projection->quantities) {
      if (quantity.plane >= moment_plane::pressure && quantity.plane < moment_plane::count)
        asked.insert(quantity.species);
    }
  }
  for (const int index : asked) {
    const int count = setup.species[index].particles_per_cell;
    if (count == 0 || !setup.species[index].warm() || share / count <= limit::pressure_bias) continue;
    warnings.push_back(fmt::format(
        "with species.{}.particles_per_cell = {}, its pressure reads about {:.0f}% low, since each "
        "node's flow takes up some of the noise; the temperature diagnostic has no such bias",
        name_of(setup, index), count, 100 * share / count));
  }
}

}  // namespace

void warn_of_loading(const Case& setup, const PlasmaSample& plasma, Warnings& warnings) {
  warn_of_frozen_noise(setup, plasma, warnings);
  warn_of_weights(setup, plasma, warnings);
  for (const SpeciesSample& species : plasma.species) {
    warn_of_quiet_start(setup, species.index, warnings);
    warn_of_lattice(setup, species.index, warnings);
  }
  warn_of_pressure(setup, warnings);
}

}  // namespace semipic::detail
