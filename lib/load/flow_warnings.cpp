// Estimates the two instabilities of a uniform flow, whose rates docs/case.md gives: G, of the error in
// Gauss's law, and L, of light waves that run against the flow.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <numbers>

#include "lib/load/filter_response.hpp"
#include "lib/load/survey.hpp"
#include "lib/load/warnings.hpp"
#include "lib/physics/shape.hpp"

namespace semipic::detail {
namespace {

/// Fitted to the map of `semipic reproduce flow`. The table of warnings in docs/case.md quotes them.
namespace limit {
// Of steps times the rate.
constexpr double gauss_growth = 4;
constexpr double light_growth = 5;
// How far scheme.gauss = "displace" reaches.
constexpr double unfiltered_debye_lengths = 1.5;  ///< in a cell
constexpr double cells_per_step = 0.4;
constexpr double plasma_step_in_1d = 20;  ///< w_pe dt
constexpr double plasma_step = 5;
/// With a filtered B, each pass after the first allows 1 more, up to this.
constexpr double filtered_plasma_step = 12;
// The instability of a cold drift remains.
constexpr double cold_mach = 2;      ///< u / v_th,e
constexpr double cold_drift = 0.18;  ///< u / (w_pe dx)
// Numerical Cherenkov radiation; see docs/relativity.md.
constexpr double radiating_speed = 0.85;
constexpr double radiating_time = 30;  ///< w_p t / sqrt(gamma)
// What the warnings advise.
constexpr double advised_cells_per_step = 0.2;
constexpr int advised_passes = 2;
}  // namespace limit

/// The plasma at one point, along one axis. Speeds are in cells per step.
struct LocalFlow {
  int axis = 0;
  double drift = 0;        ///< opposed streams add up in this
  double net_drift = 0;    ///< and cancel in this
  double thermal = 0;      ///< of the electrons
  double plasma_step = 0;  ///< w_pe dt
  double filling = 1;      ///< the share of the box that flows like this

  double flux() const { return net_drift * plasma_step * plasma_step; }
};

/// A flow moves both the mass and the electrons, so the slower of the two counts: a current moves only one.
/// The electrons' means are those over w_p^2.
LocalFlow flow_at(const Problem& problem, const PlasmaSample& plasma, Int3 point, int axis) {
  double mass = 0, mass_squares = 0, frequency = 0, mean = 0, squares = 0, variance = 0;
  for (const SpeciesSample& species : plasma.species) {
    const double charge_to_mass = std::abs(problem.species[species.index].charge_to_mass);
    const double drift = species.drifts[axis](point), thermal_speed = species.thermal_speeds[axis](point);
    const double spread = velocity_spread(problem, thermal_speed);
    // Along its flow a relativistic plasma has the inertia gamma^3 (1 + 4 T), roughly.
    const double lightness = problem.scheme.relativistic ? std::pow(std::max(1 - drift * drift, 1e-30), 1.5) /
                                                               (1 + 4 * thermal_speed * thermal_speed)
                                                         : 1;
    const double inertia = species.density(point) / charge_to_mass,
                 response = species.density(point) * charge_to_mass * lightness;
    mass += inertia;
    mass_squares += inertia * drift * drift;
    frequency += response;
    mean += response * drift;
    squares += response * drift * drift;
    variance += response * spread * spread;
  }
  const double cells = problem.dt / problem.grid.spacing()[axis];
  const double drift = std::sqrt(std::min(mass_squares / mass, squares / frequency));
  return {axis, drift * cells, std::min(drift, std::abs(mean) / frequency) * cells,
          std::sqrt(variance / frequency) * cells, std::sqrt(frequency) * problem.dt};
}

/// The points at which the flow, and its flux, are greatest along each axis of more than one cell.
std::vector<LocalFlow> strongest_flows(const Problem& problem, const PlasmaSample& plasma) {
  std::vector<LocalFlow> flows;
  for (int axis = 0; axis < 3; ++axis) {
    if (problem.grid.cells[axis] == 1) continue;
    LocalFlow fastest, densest;
    double mean_flux = 0;
    for (const Int3 point : plasma.points) {
      const LocalFlow flow = flow_at(problem, plasma, point, axis);
      if (flow.drift > fastest.drift) fastest = flow;
      if (flow.flux() > densest.flux()) densest = flow;
      mean_flux += flow.flux() / static_cast<double>(product(plasma.extent));
    }
    for (LocalFlow flow : {fastest, densest}) {
      if (flow.flux() > mean_flux) flow.filling = mean_flux / flow.flux();
      if (flow.drift > 0) flows.push_back(flow);
    }
  }
  return flows;
}

bool is_one_dimensional(const Grid& grid) {
  return product(grid.cells) == std::max({grid.cells.x, grid.cells.y, grid.cells.z});
}

/// Per step.
struct Rates {
  double gauss = 0, light = 0;
};

Rates rates_at(const Problem& problem, const LocalFlow& flow, double kappa) {
  const double filter = std::abs(filter_response(problem.smoothing, {std::cos(kappa), 1, 1}));
  const double shape = std::pow(std::sin(kappa / 2) / (kappa / 2), support_of(problem.shape));
  const double unfiltered = std::pow(flow.plasma_step * shape, 2);
  const double plasma = unfiltered * filter * filter;
  const double spread = flow.drift * flow.drift + flow.thermal * flow.thermal;
  const double turning = is_one_dimensional(problem.grid) ? 0 : 1.0 / 48;
  const double vacuum = 2 * problem.dt / problem.grid.spacing()[flow.axis] * std::sin(kappa / 2);
  const double omega_squared = plasma + vacuum * vacuum;
  // Light crosses the box, and grows only on its way through the flow.
  const double growth =
      flow.filling * unfiltered * filter * flow.net_drift * std::sin(kappa) / std::sqrt(omega_squared);
  const double damping = 4 * (problem.theta - 0.5) * omega_squared;
  return {
      flow.drift * std::pow(kappa, 3) * (spread / 6 + turning) * plasma / (plasma + kappa * kappa * spread),
      (growth - damping) / (4 + omega_squared)};
}

/// Over the waves of the box; of the short ones, a selection.
Rates greatest_rates(const Problem& problem, const LocalFlow& flow) {
  constexpr int modes_per_e_fold = 64;
  const double half_waves = problem.grid.periodic(flow.axis) ? 2 : 1;
  const int cells = problem.grid.cells[flow.axis];
  Rates greatest;
  for (int mode = 1; mode * half_waves <= cells; mode += 1 + mode / modes_per_e_fold) {
    const Rates rates = rates_at(problem, flow, std::numbers::pi * half_waves * mode / cells);
    greatest = {std::max(greatest.gauss, rates.gauss), std::max(greatest.light, rates.light)};
  }
  return greatest;
}

struct Growth {
  LocalFlow flow;
  double e_folds = 0;

  std::string subject() const {
    return fmt::format("the flow along {} (u dt/dx = {:.2g})", "xyz"[flow.axis], flow.drift);
  }
};

std::string filter_advice() {
  return fmt::format("smoothing.stencil=27 with smoothing.passes={} or more", limit::advised_passes);
}

void warn_beyond_the_cure(const Problem& problem, const Growth& gauss, Warnings& warnings) {
  const LocalFlow& flow = gauss.flow;
  const auto warn = [&](const std::string& reason, const std::string& cure) {
    warnings.push_back(
        fmt::format("{} may be slowed and heated in spite of scheme.gauss=displace, since {}; use {} (see "
                    "docs/resolution.md)",
                    gauss.subject(), reason, cure));
  };
  if (problem.smoothing.passes == 0 && flow.plasma_step > limit::unfiltered_debye_lengths * flow.thermal)
    warn("the Debye length is not resolved and there is no filter", filter_advice());
  if (flow.drift > limit::cells_per_step) {
    warn("it crosses too much of a cell in a step",
         fmt::format("a time.dt of at most {:.2g}", problem.dt * limit::advised_cells_per_step / flow.drift));
  }
  if (flow.drift > limit::cold_mach * flow.thermal && flow.drift < limit::cold_drift * flow.plasma_step) {
    warn("it is much faster than the electrons' thermal speed, on a coarse mesh",
         fmt::format("cells below {:.2g}", problem.grid.spacing()[flow.axis] * flow.drift /
                                               (limit::cold_drift * flow.plasma_step)));
  }
  const int passes = problem.scheme.filters_b() ? std::max(problem.smoothing.passes - 1, 0) : 0;
  const double longest = is_one_dimensional(problem.grid)
                             ? limit::plasma_step_in_1d
                             : std::min(limit::plasma_step + passes, limit::filtered_plasma_step);
  if (flow.plasma_step <= longest) return;
  warn(fmt::format("w_pe dt = {:.3g} is above {}", flow.plasma_step, longest),
       flow.plasma_step <= limit::filtered_plasma_step
           ? fmt::format("scheme.magnetic_field=filtered with {} or more passes of stencil 27",
                         std::ceil(flow.plasma_step - limit::plasma_step) + 1)
           : fmt::format("a time.dt below {:.2g}", problem.dt * longest / flow.plasma_step));
}

void warn_of_cherenkov(const Case& setup, const PlasmaSample& plasma, Warnings& warnings) {
  const Problem& problem = setup.problem;
  if (!problem.scheme.relativistic || is_one_dimensional(problem.grid)) return;
  for (const Int3 point : plasma.points) {
    double response = 0;
    for (const SpeciesSample& species : plasma.species) {
      Real3 v = species.drift(point);
      const double lightness = std::sqrt(std::max(1 - dot(v, v), 0.0));
      for (int axis = 0; axis < 3; ++axis) v[axis] *= problem.grid.cells[axis] > 1 ? 1 : 0;
      if (norm(v) > limit::radiating_speed)
        response +=
            species.density(point) * std::abs(problem.species[species.index].charge_to_mass) * lightness;
    }
    const double time = std::sqrt(response) * problem.dt * static_cast<double>(setup.steps);
    if (time <= limit::radiating_time) continue;
    warnings.push_back(
        fmt::format("a flow near c outruns the mesh's short light waves, and over w_p t / sqrt(gamma) = "
                    "{:.3g} it may lose "
                    "several percent of its energy to numerical Cherenkov radiation; smoothing.passes delays "
                    "that, and the "
                    "flow's own frame avoids it (see docs/relativity.md)",
                    time));
    return;
  }
}

}  // namespace

void warn_of_flow(const Case& setup, const PlasmaSample& plasma, Warnings& warnings) {
  const Problem& problem = setup.problem;
  const auto steps = static_cast<double>(setup.steps);
  warn_of_cherenkov(setup, plasma, warnings);
  Growth gauss, light;
  for (const LocalFlow& flow : strongest_flows(problem, plasma)) {
    const Rates rates = greatest_rates(problem, flow);
    if (steps * rates.gauss > gauss.e_folds) gauss = {flow, steps * rates.gauss};
    if (steps * rates.light > light.e_folds) light = {flow, steps * rates.light};
  }
  if (gauss.e_folds > limit::gauss_growth && problem.scheme.displaces()) {
    warn_beyond_the_cure(problem, gauss, warnings);
  } else if (gauss.e_folds > limit::gauss_growth) {
    warnings.push_back(
        fmt::format("{} is likely to be slowed and heated by a growing error in Gauss's law (steps x G = "
                    "{:.3g}, above {}); "
                    "use scheme.gauss=displace and {}, or a smaller time.dt (see docs/resolution.md)",
                    gauss.subject(), gauss.e_folds, limit::gauss_growth, filter_advice()));
  }
  if (light.e_folds > limit::light_growth && !problem.scheme.centres_b()) {
    warnings.push_back(fmt::format(
        "{} is likely to lose its energy to growing light waves (steps x L = {:.3g}, above {}); use "
        "scheme.magnetic_field=centred (see docs/resolution.md)",
        light.subject(), light.e_folds, limit::light_growth));
  }
}

std::string cures_of_drag(const Problem& problem) {
  std::vector<std::string> cures;
  if (!problem.scheme.displaces()) cures.emplace_back("scheme.gauss=displace");
  if (!problem.scheme.filters_b())
    cures.emplace_back(problem.scheme.centres_b() ? "scheme.magnetic_field=filtered"
                                                  : "scheme.magnetic_field=centred");
  const bool filtered = problem.smoothing.stencil == 27 && problem.smoothing.passes >= limit::advised_passes;
  cures.push_back(filtered ? "more smoothing.passes" : filter_advice());
  return fmt::format("{}, or a smaller time.dt", fmt::join(cures, ", "));
}

}  // namespace semipic::detail
