// Declares every command's options. This is the only file that includes CLI11.
#include <CLI/CLI.hpp>

#include "experiments/app/cli/commands.hpp"
#include "lib/core/error.hpp"
#include "lib/run/build_info.hpp"
#include "lib/run/prepare.hpp"

namespace semipic {
namespace {

void add_settings(CLI::App& app, std::vector<std::string>& settings) {
  const auto keep = [&settings](const CLI::results_t& values) {
    settings = values;
    return true;
  };
  app.add_option("--set", keep, "Change one value, as in time.steps=10; may be repeated")
      ->type_name("PATH=VALUE")
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
}

CLI::Option* add_out(CLI::App& app, std::string& out) {
  return app.add_option("--out", out, "The folder for the results")
      ->type_name("DIR")
      ->check([](const std::string& path) { return path.empty() ? "the path is empty" : ""; });
}

CLI::Option* add_overwrite(CLI::App& app, bool& overwrite) {
  return app.add_flag("--overwrite", overwrite, "Replace the results that semipic wrote in the folder");
}

void add_choice(CLI::App& app, const char* name, std::string& value, const char* help,
                const std::vector<std::string>& choices) {
  app.add_option(name, value, help)->check(CLI::IsMember(choices))->capture_default_str();
}

void declare(CLI::App& app, RunOptions& options) {
  app.add_option("CASE", options.case_file, "The case file")->required();
  add_out(app, options.out)->required();
  add_settings(app, options.settings);
  CLI::Option* overwrite = add_overwrite(app, options.overwrite);
  app.add_flag("--resume", options.resume, "Go on from the last good checkpoint")->excludes(overwrite);
  app.add_option("--resume-step", options.resume_step, "Go on from the checkpoint of this step")
      ->type_name("STEP")
      ->excludes(overwrite);
  app.add_option("--time-limit", options.time_limit_seconds, "Stop with a checkpoint within this time")
      ->type_name("SECONDS");
  add_choice(app, "--measure", options.measure, "Time the whole run, or one stage alone",
             {measure_names.begin(), measure_names.end()});
  add_choice(app, "--quantities", options.quantities, "What --measure deposit deposits",
             {quantities_names.begin(), quantities_names.end()});
  app.add_option("--frozen-from", options.frozen_from,
                 "A checkpoint whose state --measure works on, unchanged")
      ->type_name("FILE");
}

void declare(CLI::App& app, CheckOptions& options) {
  app.add_option("CASE", options.case_file, "The case file")->required();
  add_settings(app, options.settings);
  app.add_option("--ranks", options.ranks, "The number of MPI ranks")->type_name("N");
}

void declare(CLI::App& app, ListOptions& options) {
  CLI::Option* json = app.add_flag("--json", options.json, "Print JSON");
  app.add_flag("--schema", options.schema, "Print the JSON Schema of a case file instead")->excludes(json);
}

void declare(CLI::App& app, VerifyOptions& options) {
  app.add_option("CASE", options.case_file, "A case file, in place of the built-in states");
  add_settings(app, options.settings);
  add_out(app, options.out);
  add_overwrite(app, options.overwrite);
  app.add_flag("--quick", options.quick, "Run each strategy only once or twice, as for compute-sanitizer");
}

void declare(CLI::App& app, MatrixOptions& options) {
  app.add_option("MATRIX", options.matrix_file, "The matrix file")->required();
  add_out(app, options.out);
  add_settings(app, options.settings);
  app.add_flag("--dry-run", options.dry_run, "Check and list the combinations, and run none");
  app.add_option("--launcher", options.launcher, "Starts each run, as in \"srun -n {ranks}\"")
      ->type_name("COMMAND");
  app.add_option("--shard", options.shard, "Run share K (from 0) of N, beside the other shares")
      ->type_name("K/N");
  add_overwrite(app, options.overwrite);
}

void declare(CLI::App& app, WorkerOptions& /*options*/) { app.group(""); }  // hides it from the help

void declare(CLI::App& app, CompareOptions& options) {
  app.add_option("A", options.first, "The folder of a run or a matrix")->required();
  app.add_option("B", options.second, "Another of the same kind")->required();
  app.add_option("--tolerance", options.tolerance, "Fail if a relative difference is larger");
}

void declare(CLI::App& app, CeilingsOptions& options) {
  add_choice(app, "--backend", options.backend, "The device to measure", {"auto", "cpu", "cuda", "hip"});
}

void declare(CLI::App& app, ReportOptions& options) {
  app.add_option("DIR", options.folder, "The folder of a run or a matrix")->required();
  app.add_flag("--movie", options.movie, "Also draw movies of the snapshots and diagnostics, as GIF files");
}

void declare(CLI::App& app, ReproduceOptions& options) {
  app.add_option("NAME", options.name, "The experiment; leave it out to list them");
  add_choice(app, "--scale", options.scale, "The size of the experiment", {"quick", "gpu", "large", "paper"});
  add_settings(app, options.settings);
  add_out(app, options.out);
  add_overwrite(app, options.overwrite);
  app.add_option("--launcher", options.launcher, "What starts the simulation, such as \"mpirun -n 8\"");
  app.add_option("--seeds", options.seeds, "Run this many seeds, and tabulate their scatter")->type_name("N");
  CLI::Option* run_only =
      app.add_flag("--run-only", options.run_only, "Run, and leave the drawing for later");
  app.add_flag("--redraw", options.redraw, "Draw a finished run without running")->excludes(run_only);
  app.add_option("--keep", options.keep, "Also write the page, the figures and their data to this folder")
      ->type_name("DIR")
      ->excludes(run_only);
}

template <class Options>
void add_command(CLI::App& app, Command& chosen, const char* name, const char* summary) {
  const auto options = std::make_shared<Options>();
  CLI::App* command = app.add_subcommand(name, summary);
  declare(*command, *options);
  command->callback([&chosen, options] { chosen = *options; });
}

}  // namespace

Command parse_arguments(int argc, char** argv) {
  CLI::App app("A testbed for the energy-conserving semi-implicit particle-in-cell method", "semipic");
  app.set_version_flag("--version", std::string("semipic ") + version() + " (" + revision() + ")");
  app.require_subcommand(0, 1);

  Command chosen;
  add_command<RunOptions>(app, chosen, "run", "Run one simulation, alone or under mpirun");
  add_command<CheckOptions>(app, chosen, "check", "Check a case, and estimate its memory and disk");
  add_command<ListOptions>(app, chosen, "list", "List the strategies, and whether each can run here");
  add_command<VerifyOptions>(app, chosen, "verify", "Compare the strategies with the reference");
  add_command<MatrixOptions>(app, chosen, "matrix", "Run every combination of an experiment matrix");
  add_command<WorkerOptions>(app, chosen, "worker", "Carry out the runs that a matrix sends");
  add_command<CompareOptions>(app, chosen, "compare",
                              "Show the differences between two runs or two matrices");
  add_command<CeilingsOptions>(app, chosen, "ceilings", "Measure the memory and FP64 roofs of a device");
  add_command<ReportOptions>(app, chosen, "report", "Draw the report of a run or a matrix");
  add_command<ReproduceOptions>(app, chosen, "reproduce", "Reproduce an experiment of the papers");

  try {
    app.parse(argc, argv);
  } catch (const CLI::CallForHelp&) {
    return HelpText{app.help()};
  } catch (const CLI::CallForVersion& version_text) {
    return HelpText{std::string(version_text.what()) + "\n"};
  } catch (const CLI::ParseError& error) {
    throw BadInput(std::string(error.what()) + "; see semipic --help");
  }
  if (app.get_subcommands().empty()) throw BadInput("name a command\n\n" + app.help());
  return chosen;
}

}  // namespace semipic
