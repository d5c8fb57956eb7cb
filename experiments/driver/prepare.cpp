#include "experiments/driver/prepare.hpp"

#include "lib/comm/domain.hpp"
#include "lib/comm/transport_choice.hpp"
#include "lib/core/error.hpp"

namespace semipic {

Prepared prepare(Case setup, const Registry& registry, const Machine& machine, int ranks,
                 Quantities quantities) {
  Survey survey = survey_case(setup);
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
  if (name == "all") return Quantities::all;
  if (measure != "deposit") throw BadInput("--quantities applies only to --measure deposit");
  return name == "mass" ? Quantities::mass : Quantities::scalar_mass;
}

void check_measurable(const Prepared& run, const std::string& stage) {
  if (run.setup.steps == 0) throw BadInput("time.steps: --measure " + stage + " needs at least one repeat");
  if (run.plan.variant.backend == Backend::reference) {
    throw Unsupported("backend=reference is timed only as a whole step; use --measure run or backend=cpu");
  }
}

}  // namespace semipic
