#include "experiments/app/verify/untried.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <functional>
#include <map>
#include <set>

#include "lib/core/names.hpp"
#include "lib/exec/simd.hpp"

namespace semipic::verify {
namespace {

using Sentences = std::vector<std::string>;

struct Feature {
  std::string name;
  std::function<bool(const Plan&, const Problem&)> is_in;
};

std::vector<Feature> features() {
  std::vector<Feature> all{
      {"walls",
       [](const Plan&, const Problem& problem) {
         return std::ranges::any_of(problem.grid.boundaries, [](const auto& ends) {
           return std::ranges::count(ends, Boundary::pec) + std::ranges::count(ends, Boundary::pmc) > 0;
         });
       }},
      {"open faces", [](const Plan&, const Problem& problem) { return problem.has_open_faces(); }},
      {"an absorber", [](const Plan& plan, const Problem&) { return plan.variant.absorbs; }},
      {"a filter", [](const Plan&, const Problem& problem) { return problem.smoothing.passes > 0; }},
      {"scheme.gauss=displace", [](const Plan& plan, const Problem&) { return plan.variant.displaces; }},
      {"scheme.relativistic", [](const Plan& plan, const Problem&) { return plan.variant.relativistic; }},
      {"strategy.repeatable", [](const Plan& plan, const Problem&) { return plan.variant.repeatable; }}};
  for (const Shape shape : {Shape::cic, Shape::tsc}) {
    all.push_back({fmt::format("shape={}", name_of(shape)),
                   [=](const Plan& plan, const Problem&) { return plan.variant.shape == shape; }});
  }
  for (const PrecisionRow& row : precision_rows) {
    all.push_back(
        {fmt::format("precision={}", row.name), [level = row.precision](const Plan& plan, const Problem&) {
           return plan.variant.precision == level;
         }});
  }
  return all;
}

/// Sorts and deposits that have missed the same features share a sentence.
Sentences missed_features(const Sweep& sweep, const std::vector<Scenario>& scenarios) {
  const std::vector<Feature> all = features();
  std::map<std::string, std::set<std::string>> met;
  for (const auto& [scenario, plan] : sweep.pairings) {
    if (plan.variant.quantities != Quantities::all) continue;
    for (const std::string& strategy : {"sort=" + plan.sort.name, "deposit=" + plan.deposit.name}) {
      std::set<std::string>& names = met[fmt::format("{} on {}", strategy, name_of(plan.variant.backend))];
      for (const Feature& feature : all) {
        if (feature.is_in(plan, scenarios[scenario].problem)) names.insert(feature.name);
      }
    }
  }
  std::map<Sentences, Sentences> by_gap;
  for (const auto& [strategy, names] : met) {
    Sentences gap;
    for (const Feature& feature : all) {
      if (!names.contains(feature.name)) gap.push_back(feature.name);
    }
    if (!gap.empty()) by_gap[gap].push_back(strategy);
  }
  Sentences sentences;
  for (const auto& [gap, strategies] : by_gap)
    sentences.push_back(fmt::format("{} with: {}.", fmt::join(strategies, ", "), fmt::join(gap, ", ")));
  return sentences;
}

std::string larger_sizes(const Sweep& sweep, const std::vector<Scenario>& scenarios) {
  std::int64_t cells = 0, bins = 0, particles = 0;
  for (const Pairing& pairing : sweep.pairings) {
    const Scenario& scenario = scenarios[pairing.scenario];
    const std::int64_t own = product(scenario.problem.grid.cells);
    cells = std::max(cells, own);
    bins = std::max(bins, own * std::ssize(scenario.problem.species));
    particles = std::max<std::int64_t>(particles, std::ssize(scenario.state.particles));
  }
  return fmt::format("More than {} cells, {} bins or {} particles. Give a CASE to try your own size.", cells,
                     bins, particles);
}

}  // namespace

std::vector<std::string> untried_by(const Sweep& sweep, const SweepRequest& request,
                                    const std::vector<Scenario>& scenarios, const Machine& machine) {
  const auto ran_on = [&](bool gpu) {
    return std::ranges::any_of(sweep.pairings,
                               [&](const Pairing& one) { return is_gpu(one.plan.variant.backend) == gpu; });
  };
  Sentences sentences = missed_features(sweep, scenarios);
  sentences.push_back(larger_sizes(sweep, scenarios));
  if (request.quick) sentences.emplace_back("Most strategies on most scenarios. Leave out --quick.");
  if (request.ranks == 1) sentences.emplace_back("Several ranks. Start verify with mpirun -n 3.");
  if (ran_on(false)) {
    if (machine.threads == 1) sentences.emplace_back("Several threads. Raise OMP_NUM_THREADS.");
    sentences.push_back(
        fmt::format("CPU kernels for another instruction set than {}. SEMIPIC_SIMD chooses one.",
                    cpu::simd_name(cpu::chosen_simd())));
  }
  if (ran_on(true)) sentences.emplace_back("Warps of another width than this GPU's.");
  sentences.emplace_back(
      "Diagnostics; an entry's `rating` and `bytes`; whether a preconditioner saves any work.");
  return sentences;
}

}  // namespace semipic::verify
