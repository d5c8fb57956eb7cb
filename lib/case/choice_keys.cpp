// The `strategy`, `solver` and `parallel` sections of a case file. `resolve` checks the names later.
#include "lib/case/keys.hpp"

namespace semipic {
namespace {

using namespace detail;

Value<std::string> listed(const Names& examples) {
  return word().stating({{"description", "See `semipic list`."}, {"examples", examples}});
}

Value<StrategyChoice> strategy() {
  using S = StrategyChoice;
  return section<S>({
      key("backend", listed({"reference", "cpu", "cuda", "hip"}), "", &S::backend),
      key("sort", listed({"none", "full", "partial", "incremental", "packed"}), "", &S::sort),
      key("deposit", listed({"atomic", "sorted", "mma", "mma-tf32", "moment", "fused", "stream"}), "",
          &S::deposit),
      key("precision", listed({"double", "single-position"}), "", &S::precision),
      key("solver", listed({"gmres", "bicgstab", "petsc"}), "", &S::solver),
      key("repeatable", boolean(), "The same bits on every run with this build, device and rank count.",
          &S::repeatable),
  });
}

Value<std::map<std::string, double>> numbers_by_name() {
  using Numbers = std::map<std::string, double>;
  const auto read = [](const Input& input, Numbers& numbers) {
    for (const auto& [name, value] : input.members()) numbers[name] = value.number();
  };
  return {read,
          [](const Numbers& numbers) { return Json(numbers); },
          {{"type", "object"}, {"additionalProperties", number().schema}}};
}

Value<SolverChoice> restart() {
  constexpr int longest = 10'000;
  const Value<std::optional<int>> length = or_auto(count(1, longest));
  const auto read = [read_length = length.read](const Input& input, SolverChoice& choice) {
    std::optional<int> named;
    read_length(input, named);
    choice.restart = named.value_or(SolverChoice{}.restart);
    choice.restart_named = named.has_value();
  };
  return {read,
          [](const SolverChoice& choice) {
            return choice.restart_named || choice.restart != SolverChoice{}.restart ? Json(choice.restart)
                                                                                    : Json("auto");
          },
          length.schema};
}

Value<SolverChoice> solver() {
  using S = SolverChoice;
  const auto below_one = [](const Input& input, double& value) {
    if (value >= 1) input.expected("a relative residual below 1");
  };
  const Value<double> residual = positive().then(below_one).stating({{"exclusiveMaximum", 1}});
  return section<S>({
      key("tolerance", or_auto(residual), "On the true relative residual.", &S::tolerance),
      key("restart", restart(), "Of GMRES, which naming it selects."),
      key("max_iterations", count(1), "", &S::max_iterations),
      key("preconditioner", listed({"none", "chebyshev", "fourier", "lines", "tiles"}), "",
          &S::preconditioner),
      key("inner_precision", word().stating({{"enum", {"auto", "double", "single", "half"}}}),
          "Of the iterations, and of the mass matrix that they read.", &S::inner_precision),
      key("exact_energy", boolean(), "Scale E so that the energy is exact at any tolerance.",
          &S::exact_energy),
      key("petsc_options", text(), "For solver petsc.", &S::petsc_options),
      key("options", numbers_by_name(), "The solver's or the preconditioner's own.", &S::options),
  });
}

Value<ParallelChoice> parallel() {
  using P = ParallelChoice;
  constexpr int most_ranks_on_axis = 1 << 20;
  const auto transport =
      word().stating({{"enum", {"auto", "mpi", "mpi-device", "nccl", "rccl"}}}).named("transport");
  return section<P>({
      key("ranks", or_auto(triple(count(1, most_ranks_on_axis))), "Along x, y and z.", &P::ranks),
      key("transport", transport, "", &P::transport),
      key("halo_transport", transport, "", &P::halo_transport),
      key("particle_transport", transport, "", &P::particle_transport),
      key("reduction_transport", transport, "", &P::reduction_transport),
      key("overlap", boolean(), "Communicate while computing.", &P::overlap),
      key("self_exchange", boolean(), "A rank alone on a periodic axis sends to itself.", &P::self_exchange),
  });
}

}  // namespace

Keys<Case> detail::choice_keys() {
  return {key("strategy", strategy(), "", &Case::choice, &Choice::strategy),
          key("solver", solver(), "", &Case::choice, &Choice::solver),
          key("parallel", parallel(), "", &Case::choice, &Choice::parallel)};
}

Choice parse_choice(const InputObject& root) {
  Case setup;
  read_keys(choice_keys(), root, setup);
  return setup.choice;
}

}  // namespace semipic
