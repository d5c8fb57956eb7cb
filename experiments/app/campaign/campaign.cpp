#include "experiments/app/campaign/campaign.hpp"

#include <fmt/format.h>

#include <cstring>
#include <fstream>
#include <set>

#include "experiments/app/campaign/table.hpp"
#include "lib/io/checkpoint.hpp"
#include "lib/io/files.hpp"
#include "lib/run/console.hpp"
#include "lib/run/meters.hpp"

namespace semipic::matrix {
namespace {

namespace fs = std::filesystem;

/// Starting a process takes about as long as this many particle-steps.
constexpr double start_up_work = 1e7;

bool ended_with(const Ending& ending, ExitStatus status) { return ending.status == static_cast<int>(status); }

bool is_finished(const fs::path& folder) {
  return run_record(folder, "summary").value("status", Json()) == "ok";
}

bool has_checkpoint(const fs::path& folder) { return !checkpoint_series(folder).steps().empty(); }

/// A guard would stop the run at the same step again, and a finished run is here only to be repeated.
bool can_go_on(const fs::path& folder) {
  const Json summary = run_record(folder, "summary");
  const std::string status = summary.value("status", "");
  if (status == "ok" || (status == "failed" && summary.value("reason", "").starts_with("step ")))
    return false;
  const FileSeries series = checkpoint_series(folder);
  const std::vector<std::int64_t> steps = series.steps();
  std::string damage;
  for (auto step = steps.rbegin(); step != steps.rend(); ++step) {
    if (damage = checkpoint_damage(series.path_of(*step)); damage.empty()) return true;
  }
  if (!steps.empty()) Console(Communicator()).warn(damage + "; this row starts afresh");
  return false;
}

/// Goes on from a checkpoint if the run was cut short, and starts afresh otherwise.
Ending launch_run(const Matrix& matrix, const Job& job, const fs::path& folder, Supervisor& supervisor,
                  const fs::path& frozen_from = {}) {
  create_folder(folder);
  write_atomically(folder / "case.json", case_text(matrix, job));
  const auto start = [&](const char* mode) {
    std::vector<std::string> words{
        "run",          folder / "case.json", "--out", folder, mode, "--measure", job.launch.measure,
        "--quantities", job.launch.quantities};
    if (!frozen_from.empty()) words.insert(words.end(), {"--frozen-from", frozen_from});
    return supervisor.run(job.launch, words, folder / "log.txt", job.can_share_process);
  };
  return start(can_go_on(folder) ? "--resume" : "--overwrite");
}

std::string reason_for(const Ending& ending, const fs::path& folder) {
  if (ending.signal != 0)
    return fmt::format("killed by signal {} ({})", ending.signal, strsignal(ending.signal));
  if (ending.succeeded()) return "it ended without a result; see its log.txt";
  const std::string prefix = "semipic: ";
  std::string reason = fmt::format("exit status {}; see its log.txt", ending.status);
  std::ifstream log(folder / "log.txt");
  for (std::string line; std::getline(log, line);) {
    if (line.starts_with(prefix) && !line.starts_with(prefix + "warning"))
      reason = line.substr(prefix.size());
  }
  return reason;
}

}  // namespace

Campaign::Campaign(const Matrix& matrix, std::vector<Trial> trials, const MatrixFolder& folder,
                   std::string command, std::optional<Shard> shard)
    : matrix_(matrix),
      trials_(std::move(trials)),
      folder_(folder),
      command_(std::move(command)),
      shard_(shard) {
  if (shard) shard_files_.emplace(folder.path(), *shard, matrix, trials_);
  for (const Trial& trial : trials_) {
    outcomes_.push_back(trial.job ? Outcome{.folder = folder_.run_folder(*trial.job, 0)}
                                  : Outcome{.status = Status::skipped, .reason = trial.skip_reason});
  }
  const auto add = [&](const Task& task) {
    if ((!folder_.is_resumed() || !collect(task)) && is_own(task.trial)) tasks_.push_back(task);
  };
  // Repeats go in rounds, so that a machine that slows down weighs on all combinations alike.
  for (int repeat = 0; repeat < matrix.repeats; ++repeat) {
    for (std::size_t i = 0; i < trials_.size(); ++i) {
      if (trials_[i].job) add({i, repeat, false});
    }
  }
  std::set<std::string> references;
  for (std::size_t i = 0; i < trials_.size(); ++i) {
    const std::optional<Job>& reference = trials_[i].reference;
    if (reference && is_own(i) && references.insert(reference->fingerprint).second) add({i, 0, true});
  }
}

const Job& Campaign::job_of(const Task& task) const {
  return task.is_reference ? *trials_[task.trial].reference : *trials_[task.trial].job;
}

fs::path Campaign::folder_of(const Job& job, int repeat) const {
  return fs::absolute(folder_.path() / folder_.run_folder(job, repeat));
}

bool Campaign::collect(const Task& task) {
  const fs::path folder = folder_of(job_of(task), task.repeat);
  Json summary = run_record(folder, "summary");
  if (summary.value("status", Json()) != "ok") return false;
  if (task.is_reference) return true;
  Outcome& outcome = outcomes_[task.trial];
  if (outcome.summaries.empty()) {
    outcome.columns = job_of(task).columns;
    outcome.columns.update(columns_of_run(run_record(folder, "input"), run_record(folder, "machine")));
  }
  outcome.summaries.push_back(std::move(summary));
  if (std::ssize(outcome.summaries) == matrix_.repeats) outcome.status = Status::ok;
  return true;
}

Ending Campaign::run_once(const Job& job, const fs::path& folder, Supervisor& supervisor,
                          const fs::path& frozen_from) const {
  if (!shard_) return launch_run(matrix_, job, folder, supervisor, frozen_from);
  const bool was_finished = is_finished(folder);
  const auto lock = folder_.lock(folder.filename(), [&] { return supervisor.stop_requested(); });
  if (!lock) return {.status = static_cast<int>(ExitStatus::stopped)};
  if (!was_finished && is_finished(folder)) return {};
  return launch_run(matrix_, job, folder, supervisor, frozen_from);
}

std::string Campaign::perform(const Task& task, Supervisor& supervisor) {
  const fs::path folder = folder_of(job_of(task), task.repeat);
  const std::optional<Job>& freezer = trials_[task.trial].freezer;
  const fs::path frozen = freezer ? folder_of(*freezer, 0) : fs::path();
  const auto is_frozen = [&] { return is_finished(frozen) && has_checkpoint(frozen); };
  Ending ending;
  if (freezer && !is_frozen()) ending = run_once(*freezer, frozen, supervisor);
  const bool ready = !freezer || is_frozen();
  if (ready && !(shard_ && is_finished(folder))) {
    const FileSeries checkpoints = checkpoint_series(frozen);
    ending = run_once(job_of(task), folder, supervisor,
                      freezer ? checkpoints.path_of(checkpoints.steps().back()) : fs::path());
  }
  Outcome& outcome = outcomes_[task.trial];
  if (ending.succeeded() && collect(task)) {
    if (task.is_reference) return "done";
    return format_duration(outcome.summaries.back().value("seconds_per_step", 0.0)) + " per step";
  }
  if (supervisor.stop_requested()) return "stopped";
  if (ended_with(ending, ExitStatus::stopped)) {
    const Json summary = run_record(ready ? folder : frozen, "summary");
    std::string reason =
        fmt::format("stopped at step {} by {}", summary.value("steps", 0), summary.value("reason", ""));
    if (task.is_reference) {
      ++stopped_references_;
    } else {
      outcome.reason = reason;
    }
    return reason;
  }
  const std::string reason =
      ready ? reason_for(ending, folder) : "no frozen state: " + reason_for(ending, frozen);
  if (task.is_reference) return "no reference: " + reason;
  outcome.status = ended_with(ending, ExitStatus::unsupported) ? Status::skipped : Status::failed;
  outcome.reason = reason;
  outcome.folder = folder_.run_folder(job_of(task), task.repeat);
  return fmt::format("{}: {}", name_of(outcome.status), reason);
}

bool Campaign::is_needed(const Task& task) const {
  const Outcome& outcome = outcomes_[task.trial];
  // A pending row has a reason once its own time limit has stopped it, as that would stop each further
  // repeat.
  return task.is_reference || (outcome.status == Status::pending && outcome.reason.empty());
}

double Campaign::work_from(std::size_t first) const {
  double work = 0;
  for (std::size_t i = first; i < tasks_.size(); ++i) {
    if (is_needed(tasks_[i])) work += job_of(tasks_[i]).work + start_up_work;
  }
  return work;
}

std::size_t Campaign::count(Status status) const {
  std::size_t rows = 0;
  for (std::size_t i = 0; i < outcomes_.size(); ++i)
    rows += is_own(i) && outcomes_[i].status == status ? 1 : 0;
  return rows;
}

std::size_t Campaign::own_rows() const {
  return count(Status::pending) + count(Status::ok) + count(Status::skipped) + count(Status::failed);
}

Json Campaign::write_table() {
  // Under the lock, the shard that writes last has seen all that the others saved.
  const auto lock = shard_ ? folder_.lock("table", [] { return false; }) : std::nullopt;
  if (shard_files_) shard_files_->exchange(outcomes_);
  if (!std::exchange(table_is_ours_, true)) {
    std::vector<std::string> run_folders;
    for (const Outcome& outcome : outcomes_) run_folders.push_back(outcome.folder);
    folder_.keep_earlier_table(run_folders);
  }
  Json axes = Json::object();
  for (const Axis& axis : matrix_.axes) axes[axis.name] = axis.paths();
  const auto finished = std::ranges::find(outcomes_, Status::ok, &Outcome::status);
  Json record = Json::object({
      {"name", matrix_.name},
      {"command", command_},
      {"machine", finished == outcomes_.end() ? Json::object()
                                              : run_record(folder_.path() / finished->folder, "machine")},
      {"set", matrix_.settings},
      {"axes", axes},
      {"baseline", matrix_.baseline},
      {"rows", table_rows(matrix_, trials_, outcomes_)},
  });
  folder_.write_table(record);
  return std::move(record["rows"]);
}

void Campaign::print_plan() const {
  for (std::size_t i = 0; i < trials_.size(); ++i) {
    if (!is_own(i)) continue;
    const Outcome& outcome = outcomes_[i];
    const char* action = outcome.status == Status::pending ? "run"
                         : outcome.status == Status::ok    ? "done"
                                                           : "skip";
    fmt::print("{:4}  {}{}{}\n", action, trials_[i].combination.label, outcome.reason.empty() ? "" : ": ",
               outcome.reason);
  }
  fmt::print("{} combinations: {} done, {} skipped, {} to run; {} runs in all, {} of them references\n",
             own_rows(), count(Status::ok), count(Status::skipped), count(Status::pending), tasks_.size(),
             std::ranges::count(tasks_, true, &Task::is_reference));
}

ExitStatus Campaign::run(Supervisor& supervisor) {
  write_table();
  fmt::print("{} combinations: {} done earlier, {} skipped, {} to run\n", own_rows(), count(Status::ok),
             count(Status::skipped), count(Status::pending));

  perform_tasks(supervisor);
  compare_with_references();
  fmt::print("\n{}\n{} ok, {} skipped, {} failed; the table is {}\n", terminal_text(write_table(), trials_),
             count(Status::ok), count(Status::skipped), count(Status::failed),
             (folder_.path() / "results.csv").string());
  if (const std::size_t others =
          std::ranges::count(outcomes_, Status::pending, &Outcome::status) - count(Status::pending))
    fmt::print("{} rows are left to the other shards.\n", others);
  if (supervisor.stop_requested() || count(Status::pending) > 0 || stopped_references_ > 0) {
    fmt::print("Stopped with {} combinations{} to go; the same command goes on from here.\n",
               count(Status::pending),
               stopped_references_ > 0 ? fmt::format(" and {} references", stopped_references_) : "");
    return ExitStatus::stopped;
  }
  return count(Status::failed) > 0 ? ExitStatus::failed : ExitStatus::done;
}

void Campaign::perform_tasks(Supervisor& supervisor) {
  constexpr double seconds_between_tables = 2;
  const Stopwatch since_start;
  Stopwatch since_table;
  double work_done = 0;
  for (std::size_t i = 0; i < tasks_.size() && !supervisor.stop_requested(); ++i) {
    if (!is_needed(tasks_[i])) continue;
    if (supervisor.launcher().was_rebuilt()) {
      write_table();
      throw Failure(
          "the program has been rebuilt, and one table must not mix two builds; start the matrix again");
    }
    const Job& job = job_of(tasks_[i]);
    fmt::print("[{}/{}] {}: ", i + 1, tasks_.size(), job.label);
    std::fflush(stdout);
    const std::string result = perform(tasks_[i], supervisor);
    work_done += job.work + start_up_work;
    const double left = since_start.seconds() * work_from(i + 1) / work_done;
    fmt::print("{}{}\n", result, left > 0 ? fmt::format("; about {} left", format_duration(left)) : "");
    if (since_table.seconds() > seconds_between_tables) {
      write_table();
      since_table = {};
    }
  }
}

void Campaign::compare_with_references() {
  for (std::size_t i = 0; i < trials_.size(); ++i) {
    const Trial& trial = trials_[i];
    if (outcomes_[i].status != Status::ok || !trial.reference || !collect({i, 0, true})) continue;
    outcomes_[i].reference_error =
        energy_difference(folder_of(*trial.job, 0), folder_of(*trial.reference, 0));
  }
}

}  // namespace semipic::matrix
