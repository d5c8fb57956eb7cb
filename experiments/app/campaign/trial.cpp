#include "experiments/app/campaign/trial.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "experiments/app/campaign/idle_settings.hpp"
#include "experiments/app/campaign/program.hpp"
#include "lib/case/case_changes.hpp"
#include "lib/case/input.hpp"
#include "lib/core/error.hpp"
#include "lib/run/estimate.hpp"
#include "lib/run/prepare.hpp"

namespace semipic::matrix {
namespace {

/// The field solve of one cell costs about as much as this many particles.
constexpr double cell_work = 50;
/// Some seconds of the reference backend.
constexpr double most_reference_work = 5e6;
constexpr int most_threads = 4096;

Case case_of(const Matrix& matrix, const Settings& settings) {
  BaseCase base = base_case_of(matrix, settings);
  change_case(base.document, case_changes_of(settings));
  return parse_case(base.document, base.folder, matrix.diagnostics);
}

Launch launch_of(const Settings& settings, const Case& setup, const Launcher& launcher) {
  const auto input = [&](const char* path) { return Input(settings[path], path, &setup.constants); };
  const auto word = [&](const char* path, const Names& names) {
    return std::string(names[settings.contains(path) ? input(path).one_of(names) : 0]);
  };
  Launch launch{.measure = word("measure", as_names(measure_names)),
                .quantities = word("quantities", as_names(quantities_names))};
  if (launch.quantities != "all" && launch.measure != "deposit") {
    input("quantities").fail("it applies only with \"measure\": \"deposit\"");
  }
  if (const auto split = setup.choice.parallel.ranks) {
    launch.ranks = static_cast<int>(std::min<std::int64_t>(product(*split), std::numeric_limits<int>::max()));
  }
  if (settings.contains("ranks")) launch.ranks = input("ranks").count(1);
  launch.threads = settings.contains("threads") ? input("threads").count(1, most_threads)
                                                : launcher.default_threads(launch.ranks);
  return launch;
}

/// FNV-1a, which unlike std::hash is the same in every build.
std::string hash_of(std::string_view text) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const char letter : text) hash = (hash ^ static_cast<unsigned char>(letter)) * 0x100000001b3;
  return fmt::format("{:016x}", hash);
}

std::string text_of(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace); }

/// Changes when the file that the case starts from is replaced.
auto start_file_time(const Case& setup) {
  std::error_code absent;
  return std::filesystem::last_write_time(setup.initial_state, absent).time_since_epoch().count();
}

std::string fingerprint_of(Case setup, const Job& job) {
  setup.wall_limit_seconds = 0;  // it decides when a run pauses, and not what it gives
  return hash_of(fmt::format("{} {} {} {} {}", text_of(resolved_json(setup)), text_of(job.columns),
                             program_hash(), environment_value("SEMIPIC_SIMD"), start_file_time(setup)));
}

/// Refuses what `semipic run` would refuse.
Prepared prepare_here(const Case& setup, const Launch& launch, const Venue& venue) {
  const Quantities quantities = quantities_of(launch.measure, launch.quantities);
  Prepared run = prepare(setup, venue.registry, venue.machine, launch.ranks, quantities);
  if (launch.measure != "run") check_measurable(run, launch.measure);
  venue.launcher.check(launch);
  // A launcher may send the ranks to other machines; then the run itself checks their memory.
  const MemoryEstimate memory = estimate_memory(run);
  if (venue.launcher.is_direct(launch)) {
    if (const auto shortfall = memory_shortfall(run, memory, venue.machine, 1)) throw Unsupported(*shortfall);
  }
  return run;
}

Job plan_job(const Matrix& matrix, const Settings& settings, const std::string& label, const Venue& venue) {
  const Case setup = case_of(matrix, settings);
  Job job{settings, launch_of(settings, setup, venue.launcher), label};
  const Prepared run = prepare_here(setup, job.launch, venue);
  const StrategyChoice& strategy = run.plan.choice.strategy;
  const std::string device =
      is_gpu(run.plan.variant.backend) ? venue.machine.gpu_name : venue.machine.cpu_name;
  job.columns = columns_of_run(resolved_json(run.setup), {{"device", device}, {"ranks", job.launch.ranks}});
  if (venue.launcher.is_custom()) {
    for (const auto& column : job.columns.items()) {
      if (column.key() != "ranks") column.value() = nullptr;  // until the run tells
    }
  }
  job.columns.update({{"threads", job.launch.threads},
                      {"measure", job.launch.measure},
                      {"quantities", job.launch.quantities}});
  if (matrix.frozen_at && job.launch.measure != "run") job.columns["frozen_at"] = *matrix.frozen_at;
  job.initial_state = setup.initial_state;
  job.fingerprint = fingerprint_of(setup, job);
  const Int3 cells = setup.problem.grid.cells;
  job.work = (static_cast<double>(run.survey.particles) + cell_work * cells.x * cells.y * cells.z) *
             static_cast<double>(setup.steps);
  // PETSc and a rank that sends to itself start MPI, which a process can do only once.
  job.can_share_process = !matrix.isolate && venue.launcher.is_direct(job.launch) &&
                          strategy.solver != "petsc" && !setup.choice.parallel.self_exchange;
  return job;
}

/// Drops all that is not physics, so that combinations which differ only in strategy share one reference.
Settings reference_settings(Settings settings) {
  const Settings changes = Json::object({{"strategy", {{"backend", "reference"}}},
                                         {"solver", {{"max_iterations", 10000}}},
                                         {"parallel", Json::object()},
                                         {"output", Json::object()},
                                         {"guards", Json::object()},
                                         {"diagnostics", Json::array()},
                                         {"ranks", 1},
                                         {"threads", 1}});
  for (const auto& [path, value] : changes.items()) append(settings, path, value);
  return settings;
}

/// The system of a step is made from the state one step earlier. Rows that differ only in strategy share this
/// run, which takes one rank if it fits.
Job plan_freezer(const Matrix& matrix, const Job& row, const Venue& venue) {
  if (row.launch.measure == "run")
    throw BadInput(R"(frozen_at: it needs a "measure" of one stage, such as "solve")");
  Settings settings = reference_settings(row.settings);
  const Settings changes =
      Json::object({{"strategy", Json::object()},
                    {"output.checkpoint_every", std::max<std::int64_t>(*matrix.frozen_at, 1)},
                    {"time.steps", std::max<std::int64_t>(*matrix.frozen_at - 1, 0)},
                    {"measure", "run"},
                    {"quantities", "all"}});
  for (const auto& [path, value] : changes.items()) append(settings, path, value);
  settings.erase("threads");
  const std::string label = fmt::format("the state for step {}", *matrix.frozen_at);
  try {
    return plan_job(matrix, settings, label, venue);
  } catch (const Unsupported&) {
    append(settings, "ranks", row.launch.ranks);
    return plan_job(matrix, settings, label, venue);
  }
}

/// The user's launcher may start the runs on other machines. The plan takes them to have a GPU that this
/// program can use, and a run that finds otherwise says so itself.
Machine at_its_best(Machine machine) {
  constexpr int hopper = 90;
  machine.gpus = is_gpu(machine.gpu_backend) ? 1 : 0;
  machine.gpu_capability = hopper;
  machine.gpu_is_unusable = false;
  return machine;
}

Trial plan_trial(const Matrix& matrix, const Combination& combination, const Venue& venue) {
  Trial trial{combination};
  try {
    Job job = plan_job(matrix, combination.settings, combination.label, venue);
    if (matrix.frozen_at) trial.freezer = plan_freezer(matrix, job, venue);
    trial.job = std::move(job);
    if (trial.job->launch.measure == "run" &&
        matrix.reference.value_or(trial.job->work <= most_reference_work)) {
      trial.reference = plan_job(matrix, reference_settings(combination.settings), "reference", venue);
    }
  } catch (const Unsupported& error) {
    // If only the reference cannot run, the row merely goes without its error.
    if (!trial.job) trial.skip_reason = error.what();
  } catch (const BadInput& error) {
    if (matrix.axes.empty()) throw;
    throw BadInput(fmt::format("{} (in the combination {})", error.what(), combination.label));
  }
  return trial;
}

}  // namespace

std::vector<Trial> plan_trials(const Matrix& matrix, const Venue& venue) {
  program_hash();  // now, before the choice of strategies loads more libraries
  std::vector<Trial> trials;
  const std::vector<Combination> combinations = expand(matrix);
  const Venue planned{venue.registry, venue.launcher.is_custom() ? at_its_best(venue.machine) : venue.machine,
                      venue.launcher};
  trials.reserve(combinations.size());
  for (const Combination& combination : combinations)
    trials.push_back(plan_trial(matrix, combination, planned));
  refuse_idle_settings(matrix, combinations);
  return trials;
}

Json columns_of_run(const Json& input, const Json& machine) {
  Json columns = Json::object();
  const auto add = [&](const char* section, const std::string& key) {
    columns["resolved." + key] = input.value(section, Json::object()).value(key, Json());
  };
  for (const char* key : {"backend", "sort", "deposit", "precision", "solver"}) add("strategy", key);
  for (const char* key : {"preconditioner", "inner_precision"}) add("solver", key);
  for (const char* key : {"device", "ranks"}) columns[key] = machine.value(key, Json());
  for (const char* key : {"host", "date"}) {
    if (machine.contains(key)) columns[key] = machine[key];
  }
  return columns;
}

std::string identity_of(const Matrix& matrix, const Combination& combination) {
  return hash_of(fmt::format("{} {} {} {} {} {}",
                             text_of(base_case_of(matrix, combination.settings).document),
                             text_of(combination.settings), matrix.repeats, matrix.frozen_at.value_or(-1),
                             program_hash(), start_file_time(case_of(matrix, combination.settings))));
}

std::string case_text(const Matrix& matrix, const Job& job) {
  return text_of(resolved_json(case_of(matrix, job.settings))) + "\n";
}

}  // namespace semipic::matrix
