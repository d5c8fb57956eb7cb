#include "experiments/app/verify/stage_error.hpp"

#include <algorithm>

#include "experiments/app/verify/gather.hpp"
#include "experiments/app/verify/trial.hpp"
#include "lib/comm/typed_messages.hpp"
#include "lib/maxwell/mesh.hpp"

namespace semipic::verify {
namespace {

// These limits keep the serial reference to about half a second in each row of a matrix.
constexpr std::int64_t most_timed_nodes = 5000;
constexpr int cells_of_cut = 16;  ///< along each axis
std::uint64_t most_timed_particles(const Problem& problem) {
  return problem.shape == Shape::cic ? 1 << 16 : 1 << 14;
}

bool belongs_to(const std::string& check, const std::string& stage) {
  if (stage == "deposit") return check.ends_with("mass") || check == "current" || check == "charge";
  return check.starts_with(stage);
}

/// Collective. A periodic box with the fields and the particles round the middle of the fullest rank's store.
/// Its cells are as large and as crowded as the whole's, which is what the rounding of a stage depends on.
Scenario cut_of(const Simulation& simulation) {
  const Context& context = simulation.context();
  const Communicator& ranks = context.communicator();
  const Particles& store = simulation.state().particles;
  const auto fullest =
      static_cast<int>(ranks.max_of(store.size == ranks.max_of(store.size) ? ranks.rank() : 0));
  Problem problem = context.problem();
  const std::uint64_t taken =
      ranks.rank() == fullest ? std::min<std::uint64_t>(store.size, most_timed_particles(problem)) : 0;
  std::vector<ParticleRecord> particles =
      broadcast_sequence(ranks, store.download((store.size - taken) / 2, taken), fullest);

  const Int3 middle = particles.empty() ? Int3{} : particles[particles.size() / 2].cell;
  Int3 first;
  Grid cut;
  for (int axis = 0; axis < 3; ++axis) {
    const int cells = problem.grid.cells[axis];
    cut.cells[axis] = std::min(cells, cells_of_cut);
    cut.length[axis] = cut.cells[axis] * problem.grid.spacing()[axis];
    first[axis] = std::clamp(middle[axis] - cells_of_cut / 2, 0, cells - cut.cells[axis]);
  }
  problem.grid = cut;
  problem.outside = {};
  std::erase_if(particles, [&](const ParticleRecord& p) {
    return !NodeBox{first, first + cut.cells}.holds(p.cell);
  });
  for (ParticleRecord& p : particles) p.cell = p.cell - first;
  const Fields& fields = simulation.state().fields;
  return {"cut",
          problem,
          {gather_field(context, fields.e, first, cut.cells),
           gather_field(context, fields.b, first, cut.cells), particles}};
}

std::optional<double> error_on(Scenario scenario, const Plan& plan, const std::string& stage,
                               const Communicator& ranks) {
  scenario.principal = false;
  std::optional<double> worst;
  for (const Check& check : Bench(std::move(scenario), stage == "deposit" ? 0 : 1, false).run(plan, ranks)) {
    if (belongs_to(check.stage, stage)) worst = std::max(worst.value_or(0), check.deviation.error);
  }
  return worst;
}

}  // namespace

std::optional<double> stage_error(const Simulation& simulation, const std::string& stage) {
  const Problem& problem = simulation.context().problem();
  const Communicator& ranks = simulation.context().communicator();
  if (ranks.sum_of(simulation.state().particles.size) <= most_timed_particles(problem) &&
      product(problem.grid.nodes()) <= most_timed_nodes)
    return error_on({"timed", problem, gather_state(simulation)}, simulation.plan(), stage, ranks);
  const Scenario cut = cut_of(simulation);
  Plan alone = simulation.plan();
  alone.choice.parallel = {};
  return broadcast_value(ranks, ranks.rank() == 0 ? error_on(cut, alone, stage, {}) : std::nullopt);
}

}  // namespace semipic::verify
