// The plans that can run on this machine, for tests that hold for every strategy.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "experiments/app/verify/findings.hpp"
#include "lib/core/error.hpp"
#include "lib/core/names.hpp"
#include "lib/step/simulation.hpp"
#include "strategies/catalog.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/device.hpp"

namespace semipic::test {

inline std::string tested_backend_name() { return std::string(name_of(tested_backend())); }

inline Plan plan_for(const Problem& problem, const StrategyChoice& names) {
  return resolve({names}, problem, {8}, catalog(), this_machine());
}

/// The tested backend with every pair of a sort and a deposit that fit together.
inline std::vector<Plan> all_plans(const Problem& problem, std::string_view precision = "double") {
  const Registry registry = catalog();
  std::vector<Plan> plans;
  for (const SortEntry& sort : registry.sorts) {
    for (const DepositEntry& deposit : registry.deposits) {
      try {
        plans.push_back(
            plan_for(problem, {tested_backend_name(), sort.name, deposit.name, std::string(precision)}));
      } catch (const Unsupported&) {
        continue;
      }
    }
  }
  REQUIRE(plans.size() >= registry.sorts.size());
  return plans;
}

inline std::string label(const Plan& plan) {
  const StrategyChoice& names = plan.choice.strategy;
  return names.backend + " " + names.sort + " " + names.deposit + " " + names.precision + " " +
         std::string(name_of(plan.variant.shape));
}

inline std::unique_ptr<Simulation> started(const Problem& problem, const Plan& plan, const HostState& state) {
  auto simulation = std::make_unique<Simulation>(problem, plan);
  simulation->load(state);
  simulation->start();
  return simulation;
}

inline void check_agrees_with_reference(verify::Bench& bench, const Plan& plan) {
  const verify::Finding finding{"", plan, bench.run(plan)};
  INFO(verify::describe(finding));
  CHECK(finding.passed());
}

}  // namespace semipic::test
