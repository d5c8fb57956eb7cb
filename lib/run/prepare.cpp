#include "lib/run/prepare.hpp"

#include <algorithm>

#include "lib/comm/domain.hpp"
#include "lib/comm/transport_choice.hpp"
#include "lib/core/error.hpp"
#include "lib/io/initial_state.hpp"
#include "lib/physics/particle_box.hpp"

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
  Plan plan =
      resolve(setup.choice, setup.problem, {survey.particles_per_cell}, registry, machine, quantities);
  if (plan.variant.backend == Backend::reference && ranks > 1) {
    throw Unsupported("backend=reference is serial; run it on one rank, or use backend=cpu");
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
