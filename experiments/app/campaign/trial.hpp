// Checks every combination of a matrix before any runs, and works out what each will run.
#pragma once

#include "experiments/app/campaign/launcher.hpp"
#include "experiments/app/campaign/matrix_file.hpp"
#include "lib/exec/executor.hpp"

namespace semipic {
struct Registry;
}

namespace semipic::matrix {

/// One `semipic run`.
struct Job {
  Settings settings;
  Launch launch;
  std::string label;
  /// Of all that a result depends on: the case, the strategy, the launch, the device and the program.
  std::string fingerprint;
  /// The strategy with `auto` decided, the device and the launch, as columns of the table.
  Json columns = Json::object();
  double work = 0;  ///< in particle-steps, with the field solve counted in
  bool can_share_process = false;
  std::filesystem::path initial_state;
};

struct Trial {
  Combination combination;
  std::optional<Job> job;  ///< empty if it cannot run here
  std::string skip_reason;
  std::optional<Job> reference;  ///< the same physics on the reference backend
  std::optional<Job> freezer;    ///< for `frozen_at`: the run whose last checkpoint the job starts from
};

/// Where the runs will take place.
struct Venue {
  const Registry& registry;
  Machine machine;
  Launcher launcher;
};

/// Throws BadInput, naming the combination, if `semipic run` would refuse any of them as bad input.
std::vector<Trial> plan_trials(const Matrix& matrix, const Venue& venue);

/// The strategy, the device, the ranks, the host and the date, from these sections of a run.json.
Json columns_of_run(const Json& input, const Json& machine);

/// Names a row of one program. Unlike a fingerprint, it is the same on every machine.
std::string identity_of(const Matrix& matrix, const Combination& combination);

/// The case file of a job, complete in itself. Cases can be large, so jobs do not hold theirs.
std::string case_text(const Matrix& matrix, const Job& job);

}  // namespace semipic::matrix
