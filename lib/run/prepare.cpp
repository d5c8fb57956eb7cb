#include "lib/run/prepare.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numbers>

#include "lib/comm/domain.hpp"
#include "lib/comm/transport_choice.hpp"
#include "lib/core/error.hpp"
#include "lib/io/initial_state.hpp"
#include "lib/load/inflow.hpp"
#include "lib/load/load.hpp"
#include "lib/load/sketch.hpp"
#include "lib/load/warnings.hpp"
#include "lib/physics/particle_box.hpp"
#include "lib/run/solve_outputs.hpp"

namespace semipic {
namespace {

/// Where the file's particles lie is not known yet, so they are taken to fill the box.
void add_initial_state(const Case& setup, Survey& survey) {
  const InitialStateSurvey stored = survey_initial_state(initial_source(setup), setup.problem);
  survey.warnings.insert(survey.warnings.end(), stored.warnings.begin(), stored.warnings.end());
  if (!setup.particles_from_file()) return;
  const auto cells = static_cast<std::uint64_t>(product(setup.problem.grid.cells));
  for (std::size_t index = 0; index < stored.particles.size(); ++index) {
    survey.species[index].particles = stored.particles[index];
    survey.species[index].occupied_cells = std::min(cells, stored.particles[index]);
    survey.particles += stored.particles[index];
  }
  survey.particles_per_cell = static_cast<double>(survey.particles) / static_cast<double>(cells);
  for (const std::string& name : stored.unused_species) {
    survey.warnings.push_back("initial_state also holds the species " + name + ", which the case leaves out");
  }
}

/// Every cell starts with as many particles, whatever its density. Where that peaks, flows near the speed of
/// sound will gather them in time. A repeatable run must choose alike if it is extended later, so it counts
/// as long.
bool has_time_to_clump(const Case& setup, const Survey& survey) {
  constexpr double peak_over_mean = 2, least_cells_crossed = 12;
  const Problem& problem = setup.problem;
  const double volume = problem.grid.cell_volume() * static_cast<double>(product(problem.grid.cells));
  bool peaks = false;
  double mass = 0, pressure = 0;
  for (std::size_t index = 0; index < survey.species.size(); ++index) {
    const SpeciesSurvey& species = survey.species[index];
    const double mean_density = 4 * std::numbers::pi * std::abs(species.charge) / volume;
    const double own_mass = mean_density / std::abs(problem.species[index].charge_to_mass);
    peaks |= species.peak_density > peak_over_mean * mean_density;
    mass += own_mass;
    pressure += own_mass * dot(species.peak_thermal_speed, species.peak_thermal_speed) / 3;
  }
  if (!peaks || setup.choice.strategy.repeatable) return peaks;
  double cell = HUGE_VAL;
  for (int axis = 0; axis < 3; ++axis) {
    if (problem.grid.nodes()[axis] > 1) cell = std::min(cell, problem.grid.spacing()[axis]);
  }
  return std::sqrt(pressure / mass) * problem.dt * static_cast<double>(setup.steps) >
         least_cells_crossed * cell;
}

bool stays_even(const Case& setup, const Survey& survey) {
  constexpr double nearly_all = 0.9, cold_beam = 3;
  const Problem& problem = setup.problem;
  const auto fills_box = [&](const SpeciesSurvey& species) {
    return species.particles == 0 || static_cast<double>(species.occupied_cells) >
                                         nearly_all * static_cast<double>(product(problem.grid.cells));
  };
  return std::ranges::all_of(survey.species, fills_box) && cells_drifted(problem, survey, cold_beam) == 0 &&
         !has_time_to_clump(setup, survey);
}

/// An FP32 offset is rounded by up to 3e-8 cells at every step.
void warn_of_slow_particles(const Problem& problem, Survey& survey) {
  constexpr double least_cells_per_step = 1e-5;
  for (std::size_t index = 0; index < survey.species.size(); ++index) {
    const SpeciesSurvey& species = survey.species[index];
    double cells = 0;
    for (int axis = 0; axis < 3; ++axis) {
      const double speed = std::abs(species.peak_drift[axis]) + species.peak_thermal_speed[axis];
      if (problem.grid.nodes()[axis] > 1)
        cells = std::max(cells, speed * problem.dt / problem.grid.spacing()[axis]);
    }
    if (cells == 0 || cells >= least_cells_per_step) continue;
    survey.warnings.push_back(
        fmt::format("species {} has v dt/dx = {:.2g}, and single-precision positions lose much or all of a "
                    "move below {:.0e}; use strategy.precision=double",
                    problem.species[index].name, cells, least_cells_per_step));
  }
}

void warn_of_physics(const Case& setup, Survey& survey) {
  if (!setup.fields_from_file()) detail::warn_of_walls(setup, survey.peak_b, survey.warnings);
  if (setup.particles_from_file()) return;
  const detail::PlasmaSample plasma(setup);
  detail::warn_of_flow(setup, plasma, survey.warnings);
  detail::warn_of_loading(setup, plasma, survey.warnings);
  if (!setup.fields_from_file()) detail::warn_of_imbalance(setup, survey.warnings);
}

void warn_of_choices(const Case& setup, const Plan& plan, const Machine& machine, Survey& survey) {
  if (row_of(plan.variant.precision).position == Scalar::f32) warn_of_slow_particles(setup.problem, survey);
  if (setup.choice.strategy.backend == "auto" && machine.gpu_is_unusable)
    survey.warnings.push_back("backend=auto runs on the CPU, since " + machine.no_gpu_reason);
  const ParallelChoice& parallel = plan.choice.parallel;
  const auto uses = [&](std::string_view name) {
    return parallel.halo_transport == name || parallel.particle_transport == name ||
           parallel.reduction_transport == name;
  };
  if (uses("mpi-device") && (uses("nccl") || uses("rccl")))
    survey.warnings.emplace_back(
        "NCCL or RCCL beside mpi-device can deadlock; if the run hangs, use mpi in the place of mpi-device");
}

}  // namespace

InitialSource initial_source(const Case& setup) {
  return {setup.initial_state,        setup.output.reference_density, setup.initial_parts.step,
          setup.initial_parts.fields, setup.initial_parts.particles,  unit_mass_of(setup.units)};
}

Survey survey_with_file(const Case& setup) {
  Survey survey = survey_case(setup);
  if (!setup.initial_state.empty()) add_initial_state(setup, survey);
  return survey;
}

std::vector<std::string> load_case(const Case& setup, const Context& context, State& state) {
  if (!setup.fields_from_file()) load_fields(setup, context, state.fields);
  if (!setup.particles_from_file()) load_particles(setup, context, state.particles);
  if (setup.initial_state.empty()) return {};
  return load_initial_state(initial_source(setup), context, state);
}

Prepared prepare(Case setup, const Registry& registry, const Machine& machine, int ranks,
                 Quantities quantities, bool resuming) {
  particle_box(setup.problem);  // for its refusal
  const bool outlived_its_file = resuming && !std::filesystem::exists(setup.initial_state);
  Survey survey = outlived_its_file ? survey_case(setup) : survey_with_file(setup);
  setup.problem.outside.inflow = inflow_of(setup);
  // A run.json names what `auto` chose, and the run goes on as it would under `auto`.
  const auto automatic = [&](const char* path) { return std::ranges::count(setup.automatic, path) > 0; };
  setup.choice.solver.may_switch = automatic("strategy.solver");
  setup.choice.solver.may_widen = automatic("solver.inner_precision");
  setup.choice.solver.keeps_history = setup.output.convergence;
  setup.choice.solver.keeps_system = !setup.output.systems_at.empty();
  // A repeatable run must choose alike when it is resumed without its file.
  const bool is_known =
      !setup.particles_from_file() || !(outlived_its_file || setup.choice.strategy.repeatable);
  const Workload workload{.particles_per_cell = survey.particles_per_cell,
                          .plasma = sketch_plasma(setup),
                          .ranks = ranks,
                          .particles = static_cast<double>(survey.particles) / ranks,
                          .leaving = leaving_share(setup.problem, survey),
                          .stays_even = stays_even(setup, survey),
                          .is_known = is_known};
  Plan plan = resolve(setup.choice, setup.problem, workload, registry, machine, quantities);
  if (plan.variant.backend == Backend::reference && ranks > 1) {
    throw Unsupported("backend=reference is serial; run it on one rank, or use backend=cpu");
  }
  detail::check_system_size(setup);
  if (plan.variant.backend == Backend::reference &&
      (setup.output.convergence || !setup.output.systems_at.empty())) {
    throw Unsupported(
        "backend=reference writes neither output.convergence nor output.systems_at; use backend=cpu");
  }
  plan.choice.parallel = resolve_transports(plan.choice.parallel, plan.variant.backend);
  const Int3 decomposition = Domain(setup.problem, plan.choice.parallel, ranks, 0).ranks();
  warn_of_physics(setup, survey);
  warn_of_choices(setup, plan, machine, survey);
  setup.choice = plan.choice;
  return {std::move(setup), std::move(survey), std::move(plan), decomposition};
}

Quantities quantities_of(const std::string& measure, const std::string& name) {
  const auto quantities =
      static_cast<Quantities>(std::ranges::find(quantities_names, name) - quantities_names.begin());
  if (quantities != Quantities::all && measure != "deposit") {
    throw BadInput("--quantities applies only to --measure deposit");
  }
  return quantities;
}

void check_measurable(const Prepared& run, const std::string& stage) {
  if (run.setup.steps == 0) throw BadInput("time.steps: --measure " + stage + " needs at least one repeat");
  if (run.plan.variant.backend == Backend::reference) {
    throw Unsupported("backend=reference is timed only as a whole step; use --measure run or backend=cpu");
  }
}

}  // namespace semipic
