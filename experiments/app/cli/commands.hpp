// The options of each command, and the function that carries it out. A command returns its exit status or
// throws an Error.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "lib/registry/registry.hpp"

namespace semipic {

struct RunOptions {
  std::string case_file;
  std::vector<std::string> settings;  ///< each PATH=VALUE
  std::string out;
  bool overwrite = false;
  bool resume = false;
  std::optional<std::int64_t> resume_step;
  std::optional<double> time_limit_seconds;
  std::string measure = "run";
  std::string quantities = "all";
  std::string frozen_from;
};
int run_command(const RunOptions& options, const Registry& registry, const Communicator& world);

struct CheckOptions {
  std::string case_file;
  std::vector<std::string> settings;
  std::optional<int> ranks;
};
int check_command(const CheckOptions& options, const Registry& registry, const Communicator& world);

struct ListOptions {
  bool json = false;
  bool schema = false;
};
int list_command(const ListOptions& options, const Registry& registry);

struct VerifyOptions {
  std::string case_file;  ///< empty for the built-in states
  std::vector<std::string> settings;
  std::string out;  ///< empty to write nothing
  bool overwrite = false;
  bool quick = false;
};
int verify_command(const VerifyOptions& options, const Registry& registry, const Communicator& world);

struct MatrixOptions {
  std::string matrix_file;
  std::vector<std::string> settings;
  std::string out;
  std::string launcher;  ///< empty for the default
  bool dry_run = false;
  bool overwrite = false;
  std::optional<std::string> shard;  ///< "K/N"
};
int matrix_command(const MatrixOptions& options, const Registry& registry);

struct WorkerOptions {};
int worker_command(const WorkerOptions& options, const Registry& registry);

struct CompareOptions {
  std::string first, second;  ///< run folders
  std::optional<double> tolerance;
};
int compare_command(const CompareOptions& options);

struct CeilingsOptions {
  std::string backend = "auto";
};
int ceilings_command(const CeilingsOptions& options);

struct ReportOptions {
  std::string folder;
  bool movie = false;
};
int report_command(const ReportOptions& options);

struct ReproduceOptions {
  std::string name;  ///< empty to list the experiments
  std::string scale = "quick";
  std::vector<std::string> settings;
  std::string out;  ///< empty for the default folder
  std::string launcher;
  bool overwrite = false;
  bool run_only = false;
  bool redraw = false;
  std::optional<int> seeds;
  std::string keep;  ///< a folder for the page, the figures and their data; empty for none
};
int reproduce_command(const ReproduceOptions& options);

/// The answer to `--help` or `--version`.
struct HelpText {
  std::string text;
};

using Command = std::variant<HelpText, RunOptions, CheckOptions, ListOptions, VerifyOptions, MatrixOptions,
                             WorkerOptions, CompareOptions, CeilingsOptions, ReportOptions, ReproduceOptions>;

/// Throws BadInput for a usage error.
Command parse_arguments(int argc, char** argv);

/// Replaces this process by `python -m semipic ARGUMENTS`, with SEMIPIC_BIN set to this program and
/// SEMIPIC_SHARE to the folder that holds cases/ and matrices/. Throws Unsupported if no Python can run it.
[[noreturn]] int run_python(std::vector<std::string> arguments);

}  // namespace semipic
