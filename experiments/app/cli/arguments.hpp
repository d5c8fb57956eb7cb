// Turns the program's arguments into the options of one command.
#pragma once

#include <variant>

#include "experiments/app/cli/commands.hpp"

namespace semipic {

/// The answer to `--help` or `--version`.
struct HelpText {
  std::string text;
};

using Command = std::variant<HelpText, RunOptions, CheckOptions, ListOptions, VerifyOptions, MatrixOptions,
                             WorkerOptions, CompareOptions, CeilingsOptions, ReportOptions, ReproduceOptions>;

/// Throws BadInput for a usage error.
Command parse_arguments(int argc, char** argv);

}  // namespace semipic
