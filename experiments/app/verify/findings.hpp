// The results of a sweep, as text for a person and as a table for a script.
#pragma once

#include <string>
#include <vector>

#include "experiments/app/verify/trial.hpp"

namespace semipic::verify {

struct Finding {
  std::string scenario;
  Plan plan;
  std::vector<Check> checks;

  bool passed() const;
};

/// One line for a pass, with the stage that came closest to its tolerance; one more for each failed stage.
std::string describe(const Finding& finding);

/// For each backend, precision and stage, the check that came closest to its tolerance, and its worst entry.
std::string summarise(const std::vector<Finding>& findings);

/// A row for each check.
std::string to_csv(const std::vector<Finding>& findings);

}  // namespace semipic::verify
