// One run of a prepared case into a folder, from loading or resuming to run.json.
#pragma once

#include "lib/run/record.hpp"
#include "lib/run/run_folder.hpp"

namespace semipic {

class Simulation;

struct RunRequest {
  Path folder;
  FolderUse use = FolderUse::fresh;
  std::optional<std::int64_t> resume_step;  ///< empty for the last good checkpoint
  std::string measure = "run";              ///< or the stage to time alone
  Stopwatch since_start;
  /// For a stage that is timed alone: a checkpoint whose state it works on, and what finds its error.
  Path frozen_from;
  std::function<std::optional<double>(const Simulation&, const std::string& stage)> stage_error;
};

/// Collective. The summary's status is ok or stopped; a failure is recorded in run.json and thrown. Earlier
/// results in the folder are not touched until the new state has been loaded.
Summary run_case(const Prepared& run, const RunRequest& request, const Machine& machine,
                 const Communicator& communicator);

}  // namespace semipic
