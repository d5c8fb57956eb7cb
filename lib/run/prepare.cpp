#include "lib/run/prepare.hpp"

#include <algorithm>

#include "lib/comm/domain.hpp"
#include "lib/comm/transport_choice.hpp"
#include "lib/core/error.hpp"
#include "lib/io/initial_state.hpp"
#include "lib/load/sketch.hpp"
#include "lib/physics/particle_box.hpp"
#include "lib/run/solve_outputs.hpp"

namespace semipic {
namespace {

/// Where the file's particles lie is not known yet, so they are taken to fill the box.
void add_initial_state(const Case& setup, Survey& survey) {
  const InitialStateSurvey stored =
      survey_initial_state(setup.initial_state, setup.problem, setup.output.reference_density);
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

}  // namespace

Prepared prepare(Case setup, const Registry& registry, const Machine& machine, int ranks,
                 Quantities quantities, bool resuming) {
  particle_box(setup.problem);  // for its refusal
  Survey survey = survey_case(setup);
  const bool outlived_its_file = resuming && !std::filesystem::exists(setup.initial_state);
  if (!setup.initial_state.empty() && !outlived_its_file) add_initial_state(setup, survey);
  // A run.json names what `auto` chose, and the run goes on as it would under `auto`.
  const auto automatic = [&](const char* path) { return std::ranges::count(setup.automatic, path) > 0; };
  setup.choice.solver.may_switch = automatic("strategy.solver");
  setup.choice.solver.may_widen = automatic("solver.inner_precision");
  setup.choice.solver.keeps_history = setup.output.convergence;
  setup.choice.solver.keeps_system = !setup.output.systems_at.empty();
  const Workload workload{
      .particles_per_cell = survey.particles_per_cell, .plasma = sketch_plasma(setup), .ranks = ranks};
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
