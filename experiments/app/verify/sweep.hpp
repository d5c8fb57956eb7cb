// Chooses which plans to try on which scenarios: far fewer than all, yet every kernel instance among them.
#pragma once

#include <string>
#include <vector>

#include "experiments/app/verify/scenario.hpp"
#include "lib/registry/resolve.hpp"

namespace semipic::verify {

/// The indices, ascending, of a few sets that together hold every element of all of them.
std::vector<std::size_t> cover(const std::vector<std::vector<std::string>>& sets);

struct SweepRequest {
  /// An empty name means every one, and so does `solver.preconditioner` at `auto`.
  Choice choice{.strategy = {"", "", "", "", ""}};
  /// Each strategy once or twice, for slow tools such as compute-sanitizer.
  bool quick = false;
  int ranks = 1;
};

struct Pairing {
  std::size_t scenario;
  Plan plan;
};

struct Sweep {
  std::vector<Pairing> pairings;
  /// Backends, strategies and scenarios that no pairing holds, each with its reason.
  std::vector<std::string> skipped;
};

/// Throws BadInput for an unknown name, and Unsupported if nothing that was asked for can run here.
Sweep plan_sweep(const SweepRequest& request, const std::vector<Scenario>& scenarios,
                 const Registry& registry, const Machine& machine);

}  // namespace semipic::verify
