// The `strategy`, `solver` and `parallel` sections of a case file. `resolve` checks the names later.
#include "lib/case/case_sections.hpp"

namespace semipic {
namespace {

void read_word(const InputObject& keys, std::string_view key, std::string& word) {
  if (const auto given = keys.find(key)) word = given->word();
}

StrategyChoice parse_strategy(const Input& input) {
  const InputObject keys = input.object({"backend", "sort", "deposit", "precision", "solver"});
  StrategyChoice choice;
  read_word(keys, "backend", choice.backend);
  read_word(keys, "sort", choice.sort);
  read_word(keys, "deposit", choice.deposit);
  read_word(keys, "precision", choice.precision);
  read_word(keys, "solver", choice.solver);
  return choice;
}

SolverChoice parse_solver(const Input& input) {
  constexpr int longest_restart = 10'000;
  const InputObject keys =
      input.object({"tolerance", "restart", "max_iterations", "preconditioner", "petsc_options"});
  SolverChoice choice;
  if (const auto tolerance = keys.find("tolerance"); tolerance && !tolerance->is_word("auto")) {
    choice.tolerance = tolerance->positive_number();
    if (*choice.tolerance >= 1) tolerance->expected("a relative residual below 1");
  }
  if (const auto restart = keys.find("restart")) choice.restart = restart->count(1, longest_restart);
  if (const auto most = keys.find("max_iterations")) choice.max_iterations = most->count(1);
  read_word(keys, "preconditioner", choice.preconditioner);
  if (const auto options = keys.find("petsc_options")) choice.petsc_options = options->text();
  return choice;
}

ParallelChoice parse_parallel(const Input& input) {
  constexpr int most_ranks_on_axis = 1 << 20;
  const InputObject keys = input.object({"ranks", "transport", "halo_transport", "particle_transport",
                                         "reduction_transport", "overlap", "self_exchange"});
  ParallelChoice choice;
  if (const auto ranks = keys.find("ranks"); ranks && !ranks->is_word("auto")) {
    if (!ranks->is_list()) ranks->expected("\"auto\" or a list of 3 counts");
    choice.ranks = ranks->counts(1, most_ranks_on_axis);
  }
  read_word(keys, "transport", choice.transport);
  read_word(keys, "halo_transport", choice.halo_transport);
  read_word(keys, "particle_transport", choice.particle_transport);
  read_word(keys, "reduction_transport", choice.reduction_transport);
  if (const auto overlap = keys.find("overlap")) choice.overlap = overlap->boolean();
  if (const auto exchange = keys.find("self_exchange")) choice.self_exchange = exchange->boolean();
  return choice;
}

}  // namespace

Choice parse_choice(const InputObject& root) {
  Choice choice;
  if (const auto strategy = root.find("strategy")) choice.strategy = parse_strategy(*strategy);
  if (const auto solver = root.find("solver")) choice.solver = parse_solver(*solver);
  if (const auto parallel = root.find("parallel")) choice.parallel = parse_parallel(*parallel);
  return choice;
}

}  // namespace semipic
