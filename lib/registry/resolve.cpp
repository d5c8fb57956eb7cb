#include "lib/registry/resolve.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <tuple>

#include "lib/core/error.hpp"
#include "lib/maxwell/coefficients.hpp"
#include "lib/maxwell/refinement.hpp"
#include "lib/maxwell/small_system.hpp"
#include "lib/registry/offers.hpp"

namespace semipic {
namespace {

constexpr std::string_view automatic = "auto";
using Reasons = std::vector<std::string>;

template <class Rows>
const auto& named(const Rows& rows, std::string_view axis, const std::string& name) {
  const auto found =
      std::find_if(rows.begin(), rows.end(), [&](const auto& row) { return row.name == name; });
  if (found != rows.end()) return *found;
  std::vector<std::string_view> names;
  for (const auto& row : rows) names.push_back(row.name);
  throw BadInput(fmt::format("{}.{}: there is no \"{}\"; choose from {}",
                             axis == "preconditioner" ? "solver" : "strategy", axis, name,
                             fmt::join(names, ", ")));
}

bool misses_displacement(const SortEntry& sort) { return !sort.displaces; }
bool misses_displacement(const DepositEntry& deposit) { return deposit.fused && !deposit.displaces; }
bool misses_absorber(const SortEntry& sort) { return sort.storage == Storage::bins && !sort.heeds_limits; }
bool misses_absorber(const DepositEntry& deposit) { return deposit.fused && !deposit.heeds_limits; }

/// Adds what speaks against an entry to `reasons`, and says whether nothing does.
template <class E>
bool admits(const E& entry, std::string_view axis, const Variant& variant, const Machine& machine,
            Reasons& reasons) {
  std::string reason = entry.unsupported ? entry.unsupported(variant) : "";
  if constexpr (requires { entry.repeats; }) {
    const Repeats needed = is_gpu(variant.backend) ? Repeats::everywhere : Repeats::on_cpu;
    if (reason.empty() && variant.repeatable && entry.repeats < needed) {
      reason =
          fmt::format("its order varies from run to run; use {}=auto, or strategy.repeatable=false", axis);
    }
    if (reason.empty() && variant.displaces && misses_displacement(entry))
      reason = fmt::format("its push does not displace electrons; use {}=auto, or scheme.gauss=off", axis);
    if (reason.empty() && variant.absorbs && misses_absorber(entry))
      reason = fmt::format("its push would let particles stay in the absorber; use {}=auto", axis);
    if (reason.empty() && variant.relativistic && !entry.relativistic)
      reason =
          fmt::format("it knows only classical particles; use {}=auto, or scheme.relativistic=false", axis);
  }
  if (reason.empty() && entry.unavailable) reason = entry.unavailable(machine);
  if (!reason.empty()) reasons.push_back(fmt::format("{}={}: {}", axis, entry.name, reason));
  return reason.empty();
}

/// The named entry, or all that `auto` may take, less those that cannot run. Only a named one adds a reason.
template <class E>
std::vector<const E*> candidates(const std::vector<E>& entries, std::string_view axis,
                                 const std::string& name, const Variant& variant, const Machine& machine,
                                 Reasons& reasons) {
  std::vector<const E*> valid;
  if (name != automatic) {
    const E& entry = named(entries, axis, name);
    if (admits(entry, axis, variant, machine, reasons)) valid.push_back(&entry);
    return valid;
  }
  for (const E& entry : entries) {
    if (Reasons ignored; entry.rating && admits(entry, axis, variant, machine, ignored))
      valid.push_back(&entry);
  }
  return valid;
}

bool fits(const SortEntry& sort, const DepositEntry& deposit) {
  return sort.gives >= deposit.needs && (!deposit.fused || sort.storage == Storage::bins) &&
         (!deposit.moves || sort.slides);
}

std::string mismatch(const SortEntry& sort, const DepositEntry& deposit, const Registry& registry) {
  std::vector<std::string> ways_out;
  for (const SortEntry& other : registry.sorts) {
    if (fits(other, deposit)) ways_out.push_back("sort=" + other.name);
  }
  const char* reason = "deposit={} needs particles grouped by bin, but sort={} leaves them unordered; use {}";
  if (deposit.fused)
    reason = "deposit={} pushes particles inside their bins, which sort={} does not keep; use {}";
  if (deposit.moves)
    reason = "deposit={} moves the particles for its sort, but sort={} moves them itself; use {}";
  return fmt::format(fmt::runtime(reason), deposit.name, sort.name, fmt::join(ways_out, " or "));
}

class Resolver {
 public:
  Resolver(const Workload& workload, const Registry& registry, const Machine& machine)
      : workload_(workload), registry_(registry), machine_(machine) {}

  /// The best plan on one backend; if there is none, `reasons` says why.
  std::optional<Plan> on(const Variant& variant, const Choice& choice, Reasons& reasons) const {
    const StrategyChoice& names = choice.strategy;
    const auto sorts = candidates(registry_.sorts, "sort", names.sort, variant, machine_, reasons);
    const auto deposits =
        candidates(registry_.deposits, "deposit", names.deposit, variant, machine_, reasons);
    const auto solvers = candidates(registry_.solvers, "solver", names.solver, variant, machine_, reasons);
    if (!reasons.empty()) return {};
    if (sorts.empty() || deposits.empty() || solvers.empty()) {
      reasons.emplace_back("`auto` has no strategy to choose from; name the sort, deposit and solver");
      return {};
    }

    // The deposit matters most, and a sort is worth its cost only to a deposit that needs the order. A
    // sliding sort is fast only with a deposit that makes its moves.
    const auto merit = [&](const SortEntry& sort, const DepositEntry& deposit) {
      return std::tuple(fits(sort, deposit), deposit.moves || !sort.slides, rating(deposit, variant),
                        sort.gives == deposit.needs, rating(sort, variant));
    };
    const SortEntry* sort = sorts.front();
    const DepositEntry* deposit = deposits.front();
    for (const SortEntry* s : sorts) {
      for (const DepositEntry* d : deposits) {
        if (merit(*s, *d) > merit(*sort, *deposit)) sort = s, deposit = d;
      }
    }
    if (!fits(*sort, *deposit)) {
      reasons.push_back(mismatch(*sort, *deposit, registry_));
      return {};
    }
    Plan plan{choice, variant, *sort, *deposit, best(solvers, variant)};
    if (plan.solver.takes_preconditioners && !registry_.preconditioners.empty()) {
      const std::string& name = choice.solver.preconditioner;
      auto preconditioners =
          candidates(registry_.preconditioners, "preconditioner",
                     name == automatic && plan.solver.is_library ? "none" : name, variant, machine_, reasons);
      if (!reasons.empty()) return {};
      // Naming an option asks `auto` for a preconditioner that has it.
      const auto ignores_options = [&](const PreconditionerEntry* entry) {
        return std::ranges::none_of(entry->options, [&](const SolverOption& option) {
          return choice.solver.options.contains(option.name);
        });
      };
      if (!std::ranges::all_of(preconditioners, ignores_options))
        std::erase_if(preconditioners, ignores_options);
      if (!preconditioners.empty()) plan.preconditioner = best(preconditioners, variant);
    }
    return plan;
  }

 private:
  template <class E>
  const E& best(const std::vector<const E*>& entries, const Variant& variant) const {
    return **std::ranges::max_element(entries, {}, [&](const E* entry) { return rating(*entry, variant); });
  }

  int rating(const Entry& entry, const Variant& variant) const {
    return entry.rating ? entry.rating(variant, workload_) : 0;
  }

  Workload workload_;
  const Registry& registry_;
  const Machine& machine_;
};

/// The reference has one way of doing things: no sort, a plain scatter and its own unpreconditioned GMRES, in
/// FP64. Those are what the registry's first entries stand for, and it accepts only their names.
void fix_reference_choice(Choice& choice, const Registry& registry, Reasons& reasons) {
  const auto require = [&](std::string_view axis, std::string& name, std::string_view only) {
    if (name != automatic && name != only) {
      reasons.push_back(fmt::format(
          "backend=reference has only {0}={1}; name that, or use backend=cpu for {0}={2}", axis, only, name));
    }
    name = only;
  };
  StrategyChoice& names = choice.strategy;
  require("sort", names.sort, registry.sorts.front().name);
  require("deposit", names.deposit, registry.deposits.front().name);
  require("solver", names.solver, registry.solvers.front().name);
  require("precision", names.precision, precision_rows.front().name);
  require("solver.preconditioner", choice.solver.preconditioner, "none");
  require("solver.inner_precision", choice.solver.inner_precision, "double");
}

std::vector<Backend> backends_to_try(const std::string& name, const Machine& machine) {
  if (name != automatic) return {named(backend_rows, "backend", name).backend};
  if (machine.gpus > 0) return {machine.gpu_backend, Backend::cpu};
  return {Backend::cpu};
}

/// A misspelt name is bad input whatever else stands against the run.
void check_names(const StrategyChoice& names, const Registry& registry) {
  if (names.sort != automatic) named(registry.sorts, "sort", names.sort);
  if (names.deposit != automatic) named(registry.deposits, "deposit", names.deposit);
  if (names.solver != automatic) named(registry.solvers, "solver", names.solver);
}

void check_own_options(const Plan& plan, const SolverChoice& choice) {
  std::vector<SolverOption> declared = plan.solver.options;
  declared.insert(declared.end(), plan.preconditioner.options.begin(), plan.preconditioner.options.end());
  std::vector<std::string_view> names;
  for (const SolverOption& option : declared) names.push_back(option.name);
  for (const auto& [name, value] : choice.options) {
    const auto option = std::ranges::find(declared, name, &SolverOption::name);
    if (option == declared.end()) {
      throw BadInput(
          fmt::format("solver.options.{}: solver={} with preconditioner={} has no such option (valid: {})",
                      name, plan.solver.name, choice.preconditioner,
                      names.empty() ? "none" : fmt::format("{}", fmt::join(names, ", "))));
    }
    if (value < option->least || value > option->most || (option->whole && value != std::round(value))) {
      throw BadInput(fmt::format("solver.options.{}: must be a {}number from {} to {}, but is {}", name,
                                 option->whole ? "whole " : "", option->least, option->most, value));
    }
  }
}

/// FP16 costs a round more, with its FP64 residual. That pays where reading M is most of a product.
bool half_pays(const Problem& problem, const PlasmaSketch& plasma, Backend backend, int ranks) {
  constexpr double least_nodes = 5e5, most_mu = 10, most_gyration = 2;
  const Int3 nodes = problem.grid.nodes();
  return is_gpu(backend) && plasma.known && std::min({nodes.x, nodes.y, nodes.z}) > 1 &&
         plasma.filled > 0.5 && static_cast<double>(product(nodes)) / ranks > least_nodes &&
         plasma.peak_mu < most_mu && plasma.gyration < most_gyration;
}

/// The narrowest that leaves a round several digits to gain.
std::string automatic_inner_precision(const Plan& plan, const Problem& problem, const Workload& workload) {
  constexpr double stiffest = 1e4;
  const PlasmaSketch& plasma = workload.plasma;
  const Backend backend = plan.variant.backend;
  const bool single_fields = row_of(plan.variant.precision).field == Scalar::f32;
  if (plan.solver.is_library) return "double";
  if (!plan.solver.takes_inner_precision) return single_fields ? "single" : "double";
  if (plan.preconditioner.name == "none" &&
      detail::solves_in_one_block(problem, plasma, backend, workload.ranks))
    return "double";
  if (has_stiff_edge(plasma) || std::max(curl_curl_norm(problem), plasma.peak_mu) > stiffest) return "double";
  return !single_fields && half_pays(problem, plasma, backend, workload.ranks) ? "half" : "single";
}

void choose_inner_precision(const Plan& plan, SolverChoice& options, const Problem& problem,
                            const Workload& workload) {
  const std::string fitting = automatic_inner_precision(plan, problem, workload);
  std::string& name = options.inner_precision;
  if (name == automatic) {
    name = fitting;
    options.may_widen = plan.solver.takes_inner_precision;
  } else if (name != "double" && name != "single" && name != "half") {
    throw BadInput(
        fmt::format("solver.inner_precision: there is no \"{}\" (valid: auto, double, single, half)", name));
  } else if (name != fitting && !plan.solver.takes_inner_precision) {
    throw BadInput(
        fmt::format("solver.inner_precision: solver={} iterates only in {} at this precision level",
                    plan.solver.name, fitting));
  }
}

SolverChoice solver_options(const Plan& plan, SolverChoice options, const Problem& problem,
                            const Workload& workload) {
  const std::string& registered = plan.preconditioner.name;
  choose_inner_precision(plan, options, problem, workload);
  if (!registered.empty() && !plan.solver.is_library) options.preconditioner = "none";
  if (plan.solver.resolve) options = plan.solver.resolve(options, problem, plan.variant);
  if (!registered.empty()) options.preconditioner = registered;
  if (options.preconditioner == automatic) options.preconditioner = "none";
  if (!options.tolerance) options.tolerance = attainable_tolerance(problem, plan.variant.precision);
  options.restart_named = true;
  check_own_options(plan, options);
  return options;
}

}  // namespace

Plan resolve(const Choice& choice, const Problem& problem, const Workload& workload, const Registry& registry,
             const Machine& machine, Quantities quantities) {
  const Precision precision = named(precision_rows, "precision", choice.strategy.precision).precision;
  check_names(choice.strategy, registry);
  if (problem.scheme.relativistic && !holds_relativity(precision)) {
    throw Unsupported(
        fmt::format("precision={}: scheme.relativistic needs FP64 momenta, since E and v x B cancel to "
                    "1/gamma^2 in a fast "
                    "flow; use precision=double or precision=single-position",
                    choice.strategy.precision));
  }
  Workload known = workload;
  known.species = static_cast<int>(problem.species.size());
  known.problem = &problem;
  // A rank that sends to itself cuts a local preconditioner as a neighbour would.
  if (choice.parallel.self_exchange) known.ranks = std::max(known.ranks, 2);
  known.restart_named = choice.solver.restart_named || choice.solver.restart != SolverChoice{}.restart;
  const Resolver resolver(known, registry, machine);
  Reasons first_reasons;
  for (const Backend backend : backends_to_try(choice.strategy.backend, machine)) {
    Reasons reasons;
    Choice wanted = choice;
    wanted.solver.plasma = workload.plasma;
    wanted.solver.may_switch |= choice.strategy.solver == automatic;
    if (backend == Backend::reference) fix_reference_choice(wanted, registry, reasons);
    const Variant variant{is_gpu(backend) ? backend : Backend::cpu,
                          precision,
                          problem.shape,
                          quantities,
                          choice.strategy.repeatable && backend != Backend::reference,
                          problem.scheme.displaces(),
                          problem.has_absorber(),
                          problem.scheme.relativistic};
    std::optional<Plan> plan = resolver.on(variant, wanted, reasons);
    if (plan) {
      plan->variant.backend = backend;
      plan->choice.strategy = {std::string(name_of(backend)), plan->sort.name,   plan->deposit.name,
                               wanted.strategy.precision,     plan->solver.name, choice.strategy.repeatable};
      plan->choice.solver = solver_options(*plan, wanted.solver, problem, known);
    }
    if (const std::string reason = backend_unavailable(backend, machine); !reason.empty()) {
      reasons.insert(reasons.begin(),
                     fmt::format("backend={}: {}; use backend=cpu", name_of(backend), reason));
    }
    if (plan && reasons.empty()) return *plan;
    if (first_reasons.empty()) first_reasons = reasons;
  }
  throw Unsupported(fmt::format("{}", fmt::join(first_reasons, "\n")));
}

}  // namespace semipic
