#include "experiments/app/verify/task.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "lib/case/overrides.hpp"
#include "lib/core/error.hpp"
#include "lib/load/inflow.hpp"
#include "lib/run/prepare.hpp"

namespace semipic::verify {
namespace {

// The reference deposits serially at every step. At these limits a sweep takes tens of minutes.
constexpr std::uint64_t most_particles = 4'000'000;
constexpr std::int64_t most_nodes = 70'000;

/// What the settings alone put in the `strategy` section.
Json strategy_set_by(const std::vector<std::string>& settings) {
  Json changes = Json::object();
  for (const std::string& setting : settings) {
    const std::string path = split_override(setting).path;
    if (path == "strategy" || path.starts_with("strategy.")) apply_overrides(changes, {setting});
  }
  return changes.value("strategy", Json::object());
}

Choice narrowed(Choice choice, const std::vector<std::string>& settings) {
  const Json named = strategy_set_by(settings);
  StrategyChoice& names = choice.strategy;
  for (auto [key, name] : {std::pair{"backend", &names.backend},
                           {"sort", &names.sort},
                           {"deposit", &names.deposit},
                           {"precision", &names.precision},
                           {"solver", &names.solver}}) {
    if (!named.contains(key)) name->clear();
  }
  return choice;
}

Scenario scenario_of(Case setup) {
  const std::uint64_t particles = survey_with_file(setup).particles;
  const std::int64_t nodes = product(setup.problem.grid.nodes());
  if (particles > most_particles || nodes > most_nodes) {
    throw Unsupported(
        fmt::format("{} particles on {} nodes are too many for the serial reference, which verifies up to {} "
                    "on {}; shrink the case, as with --set grid.cells=[8,8,8]",
                    particles, nodes, most_particles, most_nodes));
  }
  setup.problem.outside.inflow = inflow_of(setup);
  const Context context(setup.problem, Backend::cpu, Precision::full);
  State state(context.exec(), setup.problem, context.layout(), Precision::full, Storage::list);
  load_case(setup, context, state);
  return {"case",
          setup.problem,
          {state.fields.e.download(), state.fields.b.download(), state.particles.download()}};
}

Task built_in_task(const std::vector<std::string>& settings) {
  constexpr std::array sections{"strategy", "shape", "solver", "parallel", "seed"};
  for (const std::string& setting : settings) {
    const std::string path = split_override(setting).path;
    if (std::ranges::find(sections, path.substr(0, path.find('.'))) == sections.end()) {
      throw BadInput(path + ": without a CASE, verify takes only strategy, shape, solver, parallel and seed");
    }
  }
  // The case parser checks the values; the grid and the time are there only because it requires them.
  Json document = parse_json(R"({"grid": {"cells": [8, 8, 8], "length": [1, 1, 1]},
                                 "time": {"dt": 1, "steps": 1}})",
                             "verify");
  apply_overrides(document, settings);
  const Case setup = parse_case(document);

  Task task{{narrowed(setup.choice, settings)}, {}};
  for (const Shape shape : {Shape::cic, Shape::tsc}) {
    if (document.contains("shape") && shape != setup.problem.shape) continue;
    std::ranges::move(awkward_scenarios(shape, setup.seed), std::back_inserter(task.scenarios));
  }
  return task;
}

}  // namespace

Task read_task(const std::string& case_file, const std::vector<std::string>& settings,
               const std::vector<DiagnosticEntry>& diagnostics) {
  if (case_file.empty()) return built_in_task(settings);
  const Case setup = read_case(case_file, settings, diagnostics);
  return {{narrowed(setup.choice, settings)}, {scenario_of(setup)}};
}

}  // namespace semipic::verify
