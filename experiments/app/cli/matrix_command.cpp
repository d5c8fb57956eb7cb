// `semipic matrix`, and the hidden `semipic worker` that serves its shared runs.
#include "experiments/app/campaign/campaign.hpp"
#include "experiments/app/cli/cli.hpp"
#include "experiments/app/cli/commands.hpp"

namespace semipic {
namespace {

using namespace matrix;

/// As one would type it in a POSIX shell.
std::string shell_word(const std::string& word) {
  if (word.find_first_of(" \t\n\"'\\$`*?[]{}()<>|&;#~!") == std::string::npos) return word;
  std::string quoted = "'";
  for (const char letter : word) quoted += letter == '\'' ? "'\\''" : std::string(1, letter);
  return quoted + "'";
}

std::string command_line(const MatrixOptions& options) {
  std::string line =
      "semipic matrix " + shell_word(options.matrix_file) + " --out " + shell_word(options.out);
  for (const std::string& setting : options.settings) line += " --set " + shell_word(setting);
  return options.launcher.empty() ? line : line + " --launcher " + shell_word(options.launcher);
}

Machine probe_with_signals_held() {
  const HeldSignals held;  // a GPU runtime starts threads, which must leave those signals to the supervisor
  return probe_machine();
}

}  // namespace

int matrix_command(const MatrixOptions& options, const Registry& registry) {
  if (options.out.empty() && !options.dry_run) throw BadInput("--out is required, except with --dry-run");
  const std::optional<Shard> shard =
      options.shard ? std::optional(parse_shard(*options.shard)) : std::nullopt;
  if (shard && options.overwrite)
    throw BadInput(
        "--overwrite would delete the runs of the other shards; give --shard a new folder instead");
  matrix::Matrix matrix =
      parse_matrix(read_json_file(options.matrix_file), options.matrix_file, options.settings);
  matrix.diagnostics = registry.diagnostics;
  const Machine machine = probe_with_signals_held();
  const Venue venue{registry, machine, Launcher(options.launcher, machine.threads)};
  std::vector<Trial> trials = plan_trials(matrix, venue);
  MatrixFolder folder(options.out, matrix.name, options.overwrite);
  for (const Trial& trial : trials) {
    if (trial.job) folder.protect(trial.job->initial_state);
  }
  if (options.dry_run) {
    Campaign(matrix, std::move(trials), folder, {}, shard).print_plan();
    return 0;
  }
  folder.claim(shard);
  Supervisor supervisor(venue.launcher);
  return static_cast<int>(
      Campaign(matrix, std::move(trials), folder, command_line(options), shard).run(supervisor));
}

int worker_command(const WorkerOptions& /*options*/, const Registry& registry) {
  serve_commands([&](int argc, char** argv) { return run_cli(argc, argv, registry); });
  return 0;
}

}  // namespace semipic
