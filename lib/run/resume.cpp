#include "lib/run/resume.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <iterator>

#include "lib/comm/typed_messages.hpp"
#include "lib/core/error.hpp"
#include "lib/io/checkpoint.hpp"
#include "lib/io/seal.hpp"
#include "lib/run/console.hpp"
#include "lib/run/run_folder.hpp"

namespace semipic {
namespace {

constexpr std::int64_t no_checkpoint = -1;

std::int64_t named_step(const FileSeries& series, std::int64_t step) {
  const std::vector<std::int64_t> steps = series.steps();
  if (std::find(steps.begin(), steps.end(), step) == steps.end()) {
    std::string held;
    for (const std::int64_t other : steps) held += fmt::format("{}{}", held.empty() ? "" : ", ", other);
    throw BadInput(fmt::format("--resume-step: {} has no checkpoint of step {}; it has {}",
                               series.folder.string(), step, held.empty() ? "none" : held));
  }
  if (const std::string damage = damage_of(series.path_of(step)); !damage.empty()) throw Failure(damage);
  return step;
}

std::int64_t last_good_step(const FileSeries& series, const Console& console) {
  const std::vector<std::int64_t> steps = series.steps();
  for (auto step = steps.rbegin(); step != steps.rend(); ++step) {
    const std::string damage = damage_of(series.path_of(*step));
    if (damage.empty()) return *step;
    if (*step == steps.front()) throw Failure(damage + ", and there is no earlier checkpoint");
    console.warn(fmt::format("{}; falling back to the checkpoint of step {}", damage, *std::next(step)));
  }
  return no_checkpoint;
}

/// A run that ended by itself has results to lose; one that was killed has only the start of them.
void allow_fresh_start(const Path& folder, const Case& setup, const Console& console) {
  const Path path = record_path(folder);
  std::ifstream file(path);
  const std::string record(std::istreambuf_iterator<char>(file), {});
  const bool killed = !record.empty() && summary_to_resume(record, path.string(), setup).status == "running";
  if (!killed || setup.output.checkpoint_every == 0) {
    throw BadInput(checkpoint_series(folder).folder.string() +
                   " holds no checkpoint to resume; use --overwrite to start again");
  }
  console.warn("the run was killed before its first checkpoint; starting again from step 0");
}

}  // namespace

std::optional<ResumePoint> find_resume_point(const Path& folder, std::optional<std::int64_t> step,
                                             const Case& setup, const Communicator& communicator) {
  const FileSeries series = checkpoint_series(folder);
  const Console console(communicator);
  std::int64_t chosen = no_checkpoint;
  on_rank_zero(communicator, [&] {
    chosen = step ? named_step(series, *step) : last_good_step(series, console);
    if (chosen == no_checkpoint) allow_fresh_start(folder, setup, console);
  });
  chosen = broadcast_value(communicator, chosen);
  if (chosen == no_checkpoint) return {};

  const Path path = series.path_of(chosen);
  const Summary summary = summary_to_resume(read_checkpoint_record(path), path.string(), setup);
  if (setup.steps < summary.steps) {
    throw BadInput(
        fmt::format("time.steps is {}, but {} is already at step {}; raise it, or use --resume-step",
                    setup.steps, path.string(), summary.steps));
  }
  return ResumePoint{path, summary};
}

}  // namespace semipic
