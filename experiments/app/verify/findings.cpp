#include "experiments/app/verify/findings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "lib/case/spelling.hpp"
#include "lib/core/names.hpp"

namespace semipic::verify {
namespace {

/// Without the backend and the precision.
std::string label(const Finding& finding) {
  const Plan& plan = finding.plan;
  const std::string last = plan.variant.quantities == Quantities::all
                               ? fmt::format("{}/{} {}", plan.solver.name, plan.choice.solver.preconditioner,
                                             plan.choice.solver.inner_precision)
                               : std::string(name_of(plan.variant.quantities)) + " only";
  return fmt::format("{:<8} {} {:<11} {:<8} {:<25}", finding.scenario, name_of(plan.variant.shape),
                     plan.sort.name, plan.deposit.name, last);
}

std::string figures(const Check& check) {
  return fmt::format("{:<11} {:7.1e} {} {:7.1e}", check.stage, check.deviation.error,
                     check.passed() ? "<=" : " >", check.tolerance);
}

struct Closest {
  const Finding* finding;
  const Check* check;
};

void keep_closest(std::vector<Closest>& stages, const Closest& next) {
  const auto known =
      std::ranges::find(stages, next.check->stage, [](const Closest& c) { return c.check->stage; });
  if (known == stages.end()) {
    stages.push_back(next);
  } else if (next.check->share_of_tolerance() > known->check->share_of_tolerance()) {
    *known = next;
  }
}

}  // namespace

bool Finding::passed() const { return std::ranges::all_of(checks, &Check::passed); }

std::string describe(const Finding& finding) {
  const StrategyChoice& names = finding.plan.choice.strategy;
  std::string text =
      fmt::format("{:<4} {:<4} {} {}  {}\n", finding.passed() ? "ok" : "FAIL", names.backend, label(finding),
                  figures(std::ranges::max(finding.checks, {}, &Check::share_of_tolerance)), names.precision);
  for (const Check& check : finding.checks) {
    if (!check.passed()) text += fmt::format("       {}  {}\n", figures(check), check.deviation.where);
  }
  return text;
}

std::string summarise(const std::vector<Finding>& findings) {
  std::map<std::pair<Backend, Precision>, std::vector<Closest>> groups;
  for (const Finding& finding : findings) {
    const Variant& variant = finding.plan.variant;
    for (const Check& check : finding.checks) {
      keep_closest(groups[{variant.backend, variant.precision}], {&finding, &check});
    }
  }
  std::string text;
  for (const auto& [group, stages] : groups) {
    text += fmt::format("\nbackend={} precision={}: stage, error, tolerance, worst entry\n",
                        name_of(group.first), row_of(group.second).name);
    for (const auto& [finding, check] : stages) {
      const Plan& plan = finding->plan;
      const std::string entry = fmt::format("{} {} {} {}, {}", finding->scenario, name_of(plan.variant.shape),
                                            plan.sort.name, plan.deposit.name, check->deviation.where);
      text += fmt::format("  {}  {}\n", figures(*check), check->deviation.error == 0 ? "exact" : entry);
    }
  }
  return text;
}

std::string to_csv(const std::vector<Finding>& findings) {
  std::string text =
      "scenario,shape,backend,precision,sort,deposit,solver,preconditioner,quantities,stage,error,tolerance,"
      "status,worst_entry,inner_precision\n";
  for (const auto& [scenario, plan, checks] : findings) {
    const StrategyChoice& names = plan.choice.strategy;
    for (const Check& check : checks) {
      text +=
          fmt::format("{},{},{},{},{},{},{},{},{},{},{},{},{},{},{}\n", scenario, name_of(plan.variant.shape),
                      names.backend, names.precision, names.sort, names.deposit, names.solver,
                      plan.choice.solver.preconditioner, name_of(plan.variant.quantities), check.stage,
                      check.deviation.error, check.tolerance, check.passed() ? "ok" : "failed",
                      csv_quoted(check.deviation.where), plan.choice.solver.inner_precision);
    }
  }
  return text;
}

}  // namespace semipic::verify
