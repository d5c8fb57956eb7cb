#include "experiments/app/verify/verify.hpp"

namespace semipic::verify {

std::vector<Finding> run_sweep(const Sweep& sweep, const std::vector<Scenario>& scenarios, int steps,
                               const Communicator& communicator,
                               const std::function<void(const Finding&)>& announce) {
  std::vector<Bench> benches;
  benches.reserve(scenarios.size());
  for (const Scenario& scenario : scenarios) benches.emplace_back(scenario, steps);

  std::vector<Finding> findings;
  for (const auto& [index, plan] : sweep.pairings) {
    findings.push_back({scenarios[index].name, plan, benches[index].run(plan, communicator)});
    if (announce) announce(findings.back());
  }
  return findings;
}

}  // namespace semipic::verify
