#include "experiments/app/verify/sweep.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "lib/core/error.hpp"
#include "lib/core/names.hpp"
#include "lib/registry/offers.hpp"

namespace semipic::verify {
namespace {

using Names = std::vector<std::string>;

/// Replaces each choice that leaves `axis` open by one for each row.
template <class Rows>
void expand(std::vector<Choice>& choices, std::string StrategyChoice::*axis, const Rows& rows) {
  if (choices.empty() || !(choices.front().strategy.*axis).empty()) return;
  std::vector<Choice> expanded;
  for (const Choice& open : choices) {
    for (const auto& row : rows) {
      Choice choice = open;
      choice.strategy.*axis = row.name;
      if (choice.strategy.backend != name_of(Backend::reference)) expanded.push_back(choice);
    }
  }
  choices = std::move(expanded);
}

Names preconditioners_of(const SolverEntry& solver, const Registry& registry) {
  if (!solver.takes_preconditioners || registry.preconditioners.empty()) return solver.preconditioners;
  Names names;
  for (const PreconditionerEntry& entry : registry.preconditioners) names.push_back(entry.name);
  return names;
}

std::vector<Choice> with_preconditioners(const std::vector<Choice>& choices, const Registry& registry) {
  std::vector<Choice> expanded;
  for (Choice choice : choices) {
    const auto solver = std::ranges::find(registry.solvers, choice.strategy.solver, &SolverEntry::name);
    const bool open = solver != registry.solvers.end() && choice.solver.preconditioner == "auto";
    for (const std::string& name :
         open ? preconditioners_of(*solver, registry) : Names{choice.solver.preconditioner}) {
      choice.solver.preconditioner = name;
      expanded.push_back(choice);
    }
  }
  return expanded;
}

/// Each solver and preconditioner meets each inner precision, but under only some of the sorts and deposits.
std::vector<Choice> with_inner_precisions(const std::vector<Choice>& choices, const Registry& registry) {
  std::vector<Choice> expanded;
  for (Choice choice : choices) {
    const StrategyChoice &names = choice.strategy, &first = choices.front().strategy;
    const auto solver = std::ranges::find(registry.solvers, names.solver, &SolverEntry::name);
    const bool open = solver != registry.solvers.end() && solver->takes_inner_precision &&
                      choice.solver.inner_precision == "auto" && names.sort == first.sort &&
                      names.deposit == first.deposit;
    for (const std::string& name :
         open ? Names{"double", "single", "half"} : Names{choice.solver.inner_precision}) {
      choice.solver.inner_precision = name;
      expanded.push_back(choice);
    }
  }
  return expanded;
}

std::vector<Choice> all_choices(const Choice& wanted, const Registry& registry) {
  std::vector<Choice> choices{wanted};
  expand(choices, &StrategyChoice::backend, backend_rows);
  expand(choices, &StrategyChoice::precision, precision_rows);
  expand(choices, &StrategyChoice::deposit, registry.deposits);
  expand(choices, &StrategyChoice::sort, registry.sorts);
  expand(choices, &StrategyChoice::solver, registry.solvers);
  return with_inner_precisions(with_preconditioners(choices, registry), registry);
}

/// What a pairing shows. The sweep shows each such combination at least once. A kernel is instantiated by
/// backend, shape and precision, and meets walls, crowds and thin axes by scenario.
Names shown_by(const Plan& plan, const Scenario& scenario, bool quick) {
  const StrategyChoice& names = plan.choice.strategy;
  const std::string backend = names.backend + " ";
  const std::string shape = backend + std::string(name_of(plan.variant.shape)) + " ";
  const std::string level = shape + names.precision + " ";
  const std::string place = shape + scenario.name + " ";
  const std::string sort = "sort=" + names.sort + " ";
  const std::string deposit = "deposit=" + names.deposit + " ";
  const std::string solver = "solver=" + names.solver + " ";
  const std::string preconditioner = "preconditioner=" + plan.choice.solver.preconditioner + " ";
  const std::string inner = "inner=" + plan.choice.solver.inner_precision + " ";
  if (plan.variant.quantities != Quantities::all) {
    if (!scenario.principal) return {};
    return {(quick ? backend : level) + deposit + std::to_string(static_cast<int>(plan.variant.quantities))};
  }
  // Each push has instances of its own for the displacement, and its own way to the absorber.
  const bool shows_push = (plan.variant.displaces || plan.variant.absorbs) && scenario.self_exchange;
  const std::string push =
      (plan.variant.absorbs ? "absorbed by " : "displaced by ") + (plan.deposit.fused ? deposit : sort);
  // So has each push and deposit for relativity.
  const bool shows_law = plan.variant.relativistic && scenario.self_exchange;
  const std::string law = "relativistic ";
  if (quick) {
    if (shows_law)
      return {backend + law + deposit, backend + law + (plan.deposit.fused ? deposit : sort), place};
    if (shows_push) return {backend + push, place};
    if (scenario.wide) return {backend + "wide " + sort, backend + "wide " + deposit};
    if (!scenario.principal) return {backend + scenario.name, backend + "elsewhere " + preconditioner};
    Names shown{shape + deposit,          shape + sort,  backend + solver,
                backend + preconditioner, shape + inner, backend + names.precision};
    if (plan.sort.gives == Order::binned) shown.push_back(backend + "in bins " + deposit);
    return shown;
  }
  Names shown{place + deposit,        place + sort,  place + solver,
              place + preconditioner, place + inner, place + names.precision};
  if (scenario.principal) {
    shown.insert(shown.end(), {level + deposit, level + sort, level + solver, level + preconditioner,
                               level + inner, backend + solver + preconditioner + inner});
  }
  if (scenario.principal || scenario.self_exchange) shown.push_back(place + sort + deposit);
  if (shows_push) shown.push_back(level + push);
  if (shows_law)
    shown.insert(shown.end(), {level + law + deposit, level + law + (plan.deposit.fused ? deposit : sort)});
  return shown;
}

/// A pairing that is repeatable unasked runs other kernels, so it stands for nothing but the claim to repeat.
Names repeats_shown_by(const Plan& plan, bool quick) {
  const StrategyChoice& names = plan.choice.strategy;
  const std::string where =
      "repeats " + names.backend + (quick ? "" : std::string(name_of(plan.variant.shape)));
  return {where + " sort=" + names.sort, where + " deposit=" + names.deposit};
}

Workload workload_of(const Scenario& scenario) {
  return {static_cast<double>(scenario.state.particles.size()) / product(scenario.problem.grid.cells)};
}

/// Collects every pairing that can run, and remembers why the others cannot.
class Candidates {
 public:
  Candidates(const SweepRequest& request, const Registry& registry, const Machine& machine)
      : request_(request),
        registry_(registry),
        machine_(machine),
        choices_(all_choices(request.choice, registry)) {}

  void add(std::size_t index, const Scenario& scenario) {
    try {
      const Domain split(scenario.problem, request_.choice.parallel, request_.ranks, 0);
    } catch (const Unsupported& refusal) {
      if (first_refusal_.empty()) first_refusal_ = refusal.what();
      refusals_.try_emplace("scenario " + scenario.name, refusal.what());
      return;
    }
    for (Choice choice : choices_) {
      if (index > 0 && is_absent("backend=" + choice.strategy.backend)) continue;
      choice.parallel.self_exchange |= scenario.self_exchange;
      if (!try_to_add(index, scenario, choice, Quantities::all) || !scenario.principal) continue;
      try_to_add(index, scenario, choice, Quantities::mass);
      try_to_add(index, scenario, choice, Quantities::scalar_mass);
      if (std::exchange(choice.strategy.repeatable, true)) continue;
      if (try_to_add(index, scenario, choice, Quantities::all))
        shown_.back() = repeats_shown_by(pairings_.back().plan, request_.quick);
    }
  }

  Sweep sweep() const {
    if (pairings_.empty()) throw Unsupported("nothing can be verified: " + first_refusal_);
    Sweep sweep;
    for (const std::size_t index : cover(shown_)) sweep.pairings.push_back(pairings_[index]);
    for (const auto& [subject, reason] : refusals_) {
      if (!runnable_.contains(subject)) sweep.skipped.push_back(subject + ": " + reason);
    }
    return sweep;
  }

 private:
  /// Refusals are slow, and a backend that is absent for one scenario is absent for all.
  bool is_absent(const std::string& backend) const {
    return refusals_.contains(backend) && !runnable_.contains(backend);
  }

  bool try_to_add(std::size_t index, const Scenario& scenario, const Choice& choice, Quantities quantities) {
    const StrategyChoice& names = choice.strategy;
    const Names subjects{"backend=" + names.backend, "sort=" + names.sort, "deposit=" + names.deposit,
                         "solver=" + names.solver, "preconditioner=" + choice.solver.preconditioner};
    try {
      const Plan plan =
          resolve(choice, scenario.problem, workload_of(scenario), registry_, machine_, quantities);
      pairings_.push_back({index, plan});
      shown_.push_back(shown_by(plan, scenario, request_.quick));
      runnable_.insert(subjects.begin(), subjects.end());
      return true;
    } catch (const Unsupported& refusal) {
      if (first_refusal_.empty()) first_refusal_ = refusal.what();
      for (const std::string& subject : subjects) note_blame(subject, refusal.what());
      return false;
    }
  }

  /// Keeps the first reason that a refusal gives against `subject` itself.
  void note_blame(const std::string& subject, const std::string& refusal) {
    const std::size_t blame = refusal.find(subject + ": ");
    if (blame == std::string::npos) return;
    const std::size_t begin = blame + subject.size() + 2;
    refusals_.try_emplace(subject, refusal.substr(begin, refusal.find('\n', begin) - begin));
  }

  const SweepRequest& request_;
  const Registry& registry_;
  const Machine& machine_;
  std::vector<Choice> choices_;
  std::vector<Pairing> pairings_;
  std::vector<Names> shown_;
  std::set<std::string> runnable_;
  std::map<std::string, std::string> refusals_;
  std::string first_refusal_;
};

}  // namespace

std::vector<std::size_t> cover(const std::vector<std::vector<std::string>>& sets) {
  std::map<std::string, std::vector<std::size_t>> holders;  // of each element that is not covered yet
  std::vector<std::size_t> gain;
  for (const std::vector<std::string>& set : sets) {
    for (const std::string& element : set) holders[element].push_back(gain.size());
    gain.push_back(set.size());
  }
  std::vector<std::size_t> chosen;
  while (!holders.empty()) {
    chosen.push_back(std::ranges::max_element(gain) - gain.begin());
    for (const std::string& element : sets[chosen.back()]) {
      for (const std::size_t holder : holders[element]) --gain[holder];
      holders.erase(element);
    }
  }
  std::ranges::sort(chosen);
  return chosen;
}

Sweep plan_sweep(const SweepRequest& request, const std::vector<Scenario>& scenarios,
                 const Registry& registry, const Machine& machine) {
  if (request.choice.strategy.backend == name_of(Backend::reference)) {
    throw Unsupported("backend=reference is what the others are verified against; use backend=cpu");
  }
  Candidates candidates(request, registry, machine);
  for (std::size_t index = 0; index < scenarios.size(); ++index) candidates.add(index, scenarios[index]);
  return candidates.sweep();
}

}  // namespace semipic::verify
