#include "lib/run/measure.hpp"

#include "lib/run/guard.hpp"
#include "lib/run/solve_notes.hpp"

namespace semipic {
namespace {

constexpr int warm_up_repeats = 3;

/// The report is empty for a stage other than the solve. Unless it is frozen, each solve is that of a new
/// step.
SolveReport repeat_once(Simulation& simulation, const std::string& stage, bool frozen) {
  if (stage == "solve") return frozen ? simulation.solve() : simulation.step();
  if (stage == "deposit") {
    simulation.pipeline().deposit(simulation.state());
  } else {
    simulation.pipeline().push_and_sort(simulation.state());
  }
  return {};
}

}  // namespace

void measure_stage(Simulation& simulation, std::int64_t repeats, Summary& summary,
                   const MeasureOptions& options) {
  const std::string& stage = summary.measure;
  const Context& context = simulation.context();
  const SolverChoice& solver = simulation.plan().choice.solver;
  detail::SolveNotes notes;
  const auto checked = [&](const std::string& what, bool frozen, bool told) {
    const std::int64_t step = simulation.state().step + 1;
    SolveReport report = repeat_once(simulation, what, frozen);
    const bool failed = report.outcome == SolveReport::Outcome::not_converged;
    if (options.on_solve && what == "solve" && (told || failed)) options.on_solve(step, report);
    check_solve(step, report, solver);
    notes.note(Console(context.communicator(), &summary.warnings), step, report);
    return report;
  };
  // One whole step makes the fields that the push gathers.
  if (stage == "push" || stage == "sort") checked("solve", false, false);
  for (int i = 0; i < warm_up_repeats; ++i) checked(stage, options.frozen, !options.frozen);
  context.timers().collect();

  StepTimes times, solve_times;
  for (; summary.steps < repeats; ++summary.steps) {
    if (options.should_stop && options.should_stop()) break;
    const SolveReport report =
        checked(stage, options.frozen, !options.frozen || summary.steps + 1 == repeats);
    const std::vector<TimedSpan> spans = context.timers().collect();
    const double seconds = context.communicator().max_of(stage_seconds(spans)[stage]);
    times.add(seconds, {{stage, seconds}});
    if (stage != "solve") continue;
    summary.add_solve(report, solver);
    summary.stage_error = std::max(summary.stage_error.value_or(0), report.residual);
    solve_times.add(0, detail::solve_parts(spans));
  }
  summary.seconds_per_step = times.median();
  summary.step_times = times.samples();
  summary.stage_seconds = times.stage_medians();
  summary.solve_seconds = solve_times.stage_medians();
  summary.particles = context.communicator().sum_of(simulation.state().particles.size);
  summary.set_peak_memory(context.communicator(), context.exec().memory_use().peak);
}

}  // namespace semipic
