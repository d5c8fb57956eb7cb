// `semipic run`: one simulation, or one of its stages timed alone.
#include <fmt/format.h>

#include <cmath>
#include <csignal>

#include "experiments/app/cli/commands.hpp"
#include "experiments/app/verify/stage_error.hpp"
#include "lib/comm/machines.hpp"
#include "lib/core/error.hpp"
#include "lib/run/active_run.hpp"
#include "lib/run/console.hpp"
#include "lib/run/run.hpp"

namespace semipic {
namespace {

RunRequest request_of(const RunOptions& options) {
  const bool resume = options.resume || options.resume_step;
  if (options.measure != "run" && (resume || options.time_limit_seconds)) {
    throw BadInput("--measure " + options.measure +
                   " writes no checkpoint, so it takes no --resume or --time-limit");
  }
  const FolderUse use = resume              ? FolderUse::resume
                        : options.overwrite ? FolderUse::overwrite
                                            : FolderUse::fresh;
  if (options.measure == "run" && !options.frozen_from.empty())
    throw BadInput("--frozen-from applies only with --measure");
  return {options.out,        use, options.resume_step, options.measure, {}, options.frozen_from,
          verify::stage_error};
}

Case case_of(const RunOptions& options, const Registry& registry) {
  Case setup = read_case(options.case_file, options.settings, registry.diagnostics);
  if (const std::optional<double> limit = options.time_limit_seconds) {
    if (!std::isfinite(*limit) || *limit <= 0)
      throw BadInput("--time-limit must be a positive number of seconds");
    setup.wall_limit_seconds = *limit;
  }
  return setup;
}

std::string describe(const Prepared& run, int ranks) {
  const Int3 cells = run.setup.problem.grid.cells;
  const StrategyChoice& strategy = run.plan.choice.strategy;
  return fmt::format(
      "{} x {} x {} cells, {} steps, {} rank{}: backend={} sort={} deposit={} precision={} solver={}",
      cells.x, cells.y, cells.z, run.setup.steps, ranks, ranks == 1 ? "" : "s", strategy.backend,
      strategy.sort, strategy.deposit, strategy.precision, strategy.solver);
}

std::string describe(const Summary& summary, const std::string& folder) {
  if (summary.status == "stopped" && summary.measure != "run")
    return fmt::format("stopped after {} repeats by {}", summary.steps, summary.reason);
  if (summary.status == "stopped") {
    return fmt::format("stopped at step {} by {}, with a checkpoint in {}; go on with --resume",
                       summary.steps, summary.reason, folder);
  }
  const std::string time = format_duration(summary.seconds_per_step);
  if (summary.measure != "run") {
    return fmt::format("done: {} of {} particles takes {}; results in {}", summary.measure, summary.particles,
                       time, folder);
  }
  return fmt::format("done: {} steps of {} particles, {} per step, energy error {:.1e}; results in {}",
                     summary.steps, summary.particles, time, summary.energy_error, folder);
}

}  // namespace

int run_command(const RunOptions& options, const Registry& registry, const Communicator& world) {
  // Output that nobody reads any more, as in `semipic run | head`, is no reason to lose a run.
  std::signal(SIGPIPE, SIG_IGN);
  const RunRequest request = request_of(options);
  const Quantities quantities = quantities_of(options.measure, options.quantities);
  Case setup = case_of(options, registry);
  const Machine machine = common_machine(probe_machine(), world);
  const Prepared run = prepare(std::move(setup), registry, machine, world.size(), quantities,
                               request.use == FolderUse::resume);
  if (options.measure != "run") check_measurable(run, options.measure);
  detail::admit(run, machine, world);

  const Console console(world);
  console.say(describe(run, world.size()));
  const Summary summary = run_case(run, request, machine, world);
  console.say(describe(summary, options.out));
  return static_cast<int>(summary.status == "stopped" ? ExitStatus::stopped : ExitStatus::done);
}

}  // namespace semipic
