#include "experiments/app/verify/stage_error.hpp"

#include "experiments/app/verify/gather.hpp"
#include "experiments/app/verify/trial.hpp"
#include "lib/core/error.hpp"

namespace semipic::verify {
namespace {

// Some seconds of the reference.
constexpr std::uint64_t most_timed_particles = 1'100'000;
constexpr std::int64_t most_timed_nodes = 40'000;

bool belongs_to(const std::string& check, const std::string& stage) {
  if (stage == "deposit") return check.ends_with("mass") || check == "current" || check == "charge";
  return check.starts_with(stage);
}

}  // namespace

std::optional<double> stage_error(const Simulation& simulation, const std::string& stage) {
  const Problem& problem = simulation.context().problem();
  const Communicator& ranks = simulation.context().communicator();
  if (ranks.sum_of(simulation.state().particles.size) > most_timed_particles ||
      product(problem.grid.nodes()) > most_timed_nodes)
    return {};
  std::optional<double> worst;
  try {
    Bench bench({"timed", problem, gather_state(simulation)}, stage == "deposit" ? 0 : 1);
    for (const Check& check : bench.run(simulation.plan(), ranks)) {
      if (belongs_to(check.stage, stage)) worst = std::max(worst.value_or(0), check.deviation.error);
    }
  } catch (const Failure&) {
    return {};  // the reference's plain solver cannot do this step
  }
  return worst;
}

}  // namespace semipic::verify
