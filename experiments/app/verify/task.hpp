// Turns the arguments of `semipic verify` into scenarios, and the part of the registry to try on them.
#pragma once

#include <string>
#include <vector>

#include "experiments/app/verify/sweep.hpp"

namespace semipic::verify {

struct Task {
  SweepRequest request;
  std::vector<Scenario> scenarios;
};

/// An empty `case_file` means the built-in scenarios. Only `settings` narrow the sweep: a case's own
/// `strategy` section does not. Throws BadInput, and Unsupported for a case too large for the reference.
Task read_task(const std::string& case_file, const std::vector<std::string>& settings,
               const std::vector<DiagnosticEntry>& diagnostics = {});

}  // namespace semipic::verify
