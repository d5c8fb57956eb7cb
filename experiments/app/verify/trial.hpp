// Runs one plan on one scenario, and compares every stage of every step with the reference.
#pragma once

#include <string>
#include <vector>

#include "experiments/app/verify/deviation.hpp"
#include "experiments/app/verify/scenario.hpp"
#include "lib/registry/resolve.hpp"

namespace semipic::verify {

struct Check {
  std::string stage;
  Deviation deviation;
  double tolerance = 0;

  bool passed() const { return deviation.error <= tolerance; }
  /// Above 1 for a failure.
  double share_of_tolerance() const { return deviation.error == 0 ? 0 : deviation.error / tolerance; }
};

/// A scenario, with what its trials share.
class Bench {
 public:
  /// Unless `with_own_run`, the reference solves nothing by itself, and the stage "steps" is left out.
  Bench(Scenario scenario, int steps, bool with_own_run = true);

  /// The worst check of each stage. It stops after the first step that fails one. Collective.
  std::vector<Check> run(const Plan& plan, const Communicator& communicator = {});

 private:
  /// The reference's own states from step 0 on.
  const std::vector<HostState>& history(Precision precision);

  Scenario scenario_;
  int steps_;
  bool with_own_run_;
  std::vector<HostState> history_, history_from_single_;
};

}  // namespace semipic::verify
