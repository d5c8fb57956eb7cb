#include "lib/run/resume.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <fstream>
#include <iterator>
#include <nlohmann/json.hpp>

#include "lib/comm/typed_messages.hpp"
#include "lib/core/error.hpp"
#include "lib/io/checkpoint.hpp"
#include "lib/run/console.hpp"
#include "lib/run/run_folder.hpp"

namespace semipic {
namespace {

constexpr std::int64_t no_checkpoint = -1;

std::int64_t named_step(const FileSeries& series, const std::vector<std::int64_t>& steps, std::int64_t step,
                        const Communicator& communicator) {
  if (std::ranges::count(steps, step) == 0) {
    throw BadInput(fmt::format("--resume-step: {} has no checkpoint of step {}; it has {}",
                               series.folder.string(), step,
                               steps.empty() ? "none" : fmt::format("{}", fmt::join(steps, ", "))));
  }
  if (const std::string damage = checkpoint_damage(series.path_of(step), communicator); !damage.empty())
    throw Failure(damage);
  return step;
}

std::int64_t last_good_step(const FileSeries& series, const std::vector<std::int64_t>& steps,
                            const Communicator& communicator, const Console& console) {
  for (auto step = steps.rbegin(); step != steps.rend(); ++step) {
    const std::string damage = checkpoint_damage(series.path_of(*step), communicator);
    if (damage.empty()) return *step;
    if (*step == steps.front()) throw Failure(damage + ", and there is no earlier checkpoint");
    console.warn(fmt::format("{}; falling back to the checkpoint of step {}", damage, *std::next(step)));
  }
  return no_checkpoint;
}

/// What run.json says; nothing, if it is absent or damaged.
struct EarlierRun {
  explicit EarlierRun(const Path& folder) {
    const Json record = Json::parse(std::ifstream(record_path(folder)), nullptr, false);
    if (!record.is_object()) return;
    status = record.value(Json::json_pointer("/summary/status"), "");
    steps = record.value(Json::json_pointer("/summary/steps"), std::int64_t{0});
    checkpoint_every = record.value(Json::json_pointer("/input/output/checkpoint_every"), std::int64_t{0});
    text = record.dump();
  }

  std::string text, status;
  std::int64_t steps = 0;  ///< while it runs, those of its last checkpoint
  std::int64_t checkpoint_every = 0;
};

std::int64_t last_history_step(const Path& folder) {
  std::ifstream file(history_path(folder));
  std::int64_t last = 0;
  for (std::string line; std::getline(file, line);)
    last = std::max<std::int64_t>(last, std::atoll(line.c_str()));
  return last;
}

/// Only a run that was killed on the way to its first checkpoint has no more than the start of its results to
/// lose.
void allow_fresh_start(const Path& folder, const Case& setup, const Console& console) {
  const EarlierRun earlier(folder);
  const Path checkpoints = checkpoint_series(folder).folder;
  const bool lost_them =
      !std::filesystem::exists(checkpoints) && last_history_step(folder) > earlier.checkpoint_every;
  if (earlier.status != "running" || earlier.checkpoint_every == 0 || earlier.steps > 0 || lost_them)
    throw BadInput(checkpoints.string() + " holds no checkpoint to resume; use --overwrite to start again");
  summary_to_resume(earlier.text, record_path(folder).string(), setup);
  console.warn("the run was killed before its first checkpoint; starting again from step 0");
}

/// A run that ended well has results after its last checkpoint only if it wrote none at its end, or that is
/// gone.
void refuse_rollback(const Path& folder, std::int64_t chosen) {
  const EarlierRun earlier(folder);
  const bool ended_well = earlier.status == "ok" || earlier.status == "stopped";
  if (!ended_well || earlier.steps <= chosen || checkpoint_series(folder).has_trace_of(earlier.steps)) return;
  throw BadInput(
      fmt::format("the run in {} ended at step {}, but its last checkpoint is of step {}; use --resume-step "
                  "{} to replace what came after it",
                  folder.string(), earlier.steps, chosen, chosen));
}

}  // namespace

std::optional<ResumePoint> find_resume_point(const Path& folder, std::optional<std::int64_t> step,
                                             const Case& setup, const Communicator& communicator,
                                             std::vector<std::string>* warnings) {
  const Console console(communicator, warnings);
  const FileSeries series = checkpoint_series(folder);
  std::vector<std::int64_t> steps;
  on_rank_zero(communicator, [&] { steps = series.steps(); });
  steps = broadcast_sequence(communicator, steps);
  const std::int64_t chosen = step ? named_step(series, steps, *step, communicator)
                                   : last_good_step(series, steps, communicator, console);
  const Path path = series.path_of(chosen);
  std::string record;
  on_rank_zero(communicator, [&] {
    if (chosen == no_checkpoint) return allow_fresh_start(folder, setup, console);
    if (!step) refuse_rollback(folder, chosen);
    record = read_checkpoint_record(path);
  });
  if (chosen == no_checkpoint) return {};

  record = broadcast_sequence(communicator, record);
  const Summary summary = summary_to_resume(record, path.string(), setup);
  if (setup.steps < summary.steps) {
    throw BadInput(
        fmt::format("time.steps is {}, but {} is already at step {}; raise it, or use --resume-step",
                    setup.steps, path.string(), summary.steps));
  }
  return ResumePoint{path, summary, std::move(record)};
}

}  // namespace semipic
