#include "lib/run/measure.hpp"

#include "lib/run/guard.hpp"

namespace semipic {
namespace {

constexpr int warm_up_repeats = 3;

int checked_step(Simulation& simulation) {
  const SolveReport report = simulation.step();
  check_solve(simulation.state().step + 1, report, simulation.plan().choice.solver);
  return report.iterations;
}

/// Returns the solver's iterations.
int repeat_once(Simulation& simulation, const std::string& stage) {
  // A solve of the same system would start from its own answer, so each is that of a new step.
  if (stage == "solve") return checked_step(simulation);
  if (stage == "deposit") {
    simulation.pipeline().deposit(simulation.state());
  } else {
    simulation.pipeline().push_and_sort(simulation.state());
  }
  return 0;
}

}  // namespace

void measure_stage(Simulation& simulation, std::int64_t repeats, Summary& summary) {
  const std::string& stage = summary.measure;
  const Context& context = simulation.context();
  // One whole step makes the fields that the push gathers.
  if (stage == "push" || stage == "sort") checked_step(simulation);
  for (int i = 0; i < warm_up_repeats; ++i) repeat_once(simulation, stage);
  context.timers().collect();

  StepTimes times;
  for (; summary.steps < repeats; ++summary.steps) {
    summary.iterations += repeat_once(simulation, stage);
    const double seconds = context.communicator().max_of(stage_seconds(context.timers().collect())[stage]);
    times.add(seconds, {{stage, seconds}});
  }
  summary.seconds_per_step = times.median();
  summary.stage_seconds = times.stage_medians();
  summary.particles = context.communicator().sum_of(simulation.state().particles.size);
  summary.set_peak_memory(context.communicator(), context.exec().memory_use().peak);
}

}  // namespace semipic
