#include "lib/run/momentum_watch.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "lib/diagnostics/diagnostic.hpp"
#include "lib/diagnostics/sums.hpp"
#include "lib/load/warnings.hpp"

namespace semipic::detail {
namespace {

/// A prime does not fall in with an oscillation.
constexpr std::int64_t look_every = 199;

// A change counts if it is beyond all of these.
constexpr double share_of_flows = 0.05;   ///< of the species' momenta, added by magnitude
constexpr double share_of_motion = 0.02;  ///< of their masses times their rms speeds
constexpr double share_of_light = 0.05;   ///< of the field energy over c
constexpr double noise_deviations = 6;
/// Beyond this share of all the charge, the fixed background that neutralises it takes up momentum.
constexpr double most_net_charge = 0.01;

bool is_periodic(const Grid& grid) { return grid.periodic(0) && grid.periodic(1) && grid.periodic(2); }

/// A wall takes the momentum across it. It takes none along it, unless B crosses it or it absorbs particles.
/// Between walls, B_external takes all but that along itself.
std::vector<Real3> conserved_directions(const Prepared& run) {
  const Case& setup = run.setup;
  const Problem& problem = setup.problem;
  if (setup.steps == 0 || problem.species.empty() || keeps_ledger(problem, run.plan) ||
      !problem.outside.b_external.zero())
    return {};
  if (setup.fields_from_file() ? has_pec_wall(problem.grid) : b_is_tied_to_a_wall(setup, run.survey.peak_b))
    return {};
  std::vector<Real3> directions;
  Real3 along_walls;
  for (int axis = 0; axis < 3; ++axis) {
    if (!problem.grid.periodic(axis)) continue;
    directions.emplace_back()[axis] = 1;
    along_walls[axis] = problem.b_external[axis];
  }
  if (problem.b_external == Real3{} || is_periodic(problem.grid)) return directions;
  if (along_walls != problem.b_external) return {};
  return {1 / norm(along_walls) * along_walls};
}

/// In a periodic box the mean current is -dE/dt / (4 pi), so the impulse of B_external is a change of this.
Real3 external_momentum(const Context& context, const State& state) {
  const Problem& problem = context.problem();
  if (problem.b_external == Real3{}) return {};
  ProjectionRequest request;
  for (int axis = 0; axis < 3; ++axis) {
    request.quantities.push_back({.plane = axis});
    request.axes[axis].kind = AxisReduction::Kind::mean;
  }
  const std::vector<double> e = make_diagnostic(context, request)->measure(state);
  const Real3 box = problem.grid.length;
  return box.x * box.y * box.z / (4 * std::numbers::pi) * cross(Real3{e[0], e[1], e[2]}, problem.b_external);
}

struct Reading {
  Real3 total;
  double tolerance = 0;
  bool neutral = true;
};

/// The mesh jostles the whole plasma as one more particle, so the total wanders by up to sqrt(M T), where T
/// is the temperature of the hottest macro-particles.
Reading read_momentum(const Prepared& run, Engine& engine) {
  const Context& context = engine.context();
  const State& state = engine.state();
  Reading reading{field_momentum(context, state.fields) + external_momentum(context, state)};
  double flows = 0, motion = 0, all_mass = 0, temperature = 0, net = 0, gross = 0;
  for (int index = 0; index < std::ssize(run.setup.species); ++index) {
    const double charge_to_mass = context.problem().species[index].charge_to_mass;
    const Spread velocity = spread_of(context, state.particles, index, Attribute::momentum);
    const double mass = velocity.weight / std::abs(charge_to_mass);
    // With relativity that is the mean of u v, and the mean of u^2 is about gamma times as much.
    const double gamma = context.problem().scheme.relativistic ? 1 + dot(velocity.mean_square, {1, 1, 1}) : 1;
    const Real3 squares = gamma * velocity.mean_square;
    const Real3 mean = velocity.mean;
    const Real3 variance = squares - Real3{mean.x * mean.x, mean.y * mean.y, mean.z * mean.z};
    const auto particles = static_cast<double>(run.survey.species[index].particles);
    reading.total = reading.total + mass * mean;
    flows += mass * norm(mean);
    motion += mass * std::sqrt(squares.x + squares.y + squares.z);
    all_mass += mass;
    if (particles > 0)
      temperature = std::max(temperature, mass / particles * std::max({variance.x, variance.y, variance.z}));
    net += std::copysign(velocity.weight, charge_to_mass);
    gross += velocity.weight;
  }
  double light = 0;
  for (const double energy : make_diagnostic(context, FieldEnergyRequest{})->measure(state)) light += energy;
  reading.tolerance = std::max({share_of_flows * flows, share_of_motion * motion, share_of_light * light,
                                noise_deviations * std::sqrt(all_mass * temperature)});
  reading.neutral = gross > 0 && std::abs(net) <= most_net_charge * gross;
  return reading;
}

}  // namespace

MomentumWatch::MomentumWatch(const Prepared& run, Engine& engine, Summary& summary)
    : run_(run), engine_(engine), summary_(summary), directions_(conserved_directions(run)) {
  if (!directions_.empty() && !summary.initial_momentum) {
    const Reading start = read_momentum(run, engine);
    summary.initial_momentum = start.total;
    summary.momentum_tolerance = start.tolerance;
    if (!start.neutral || !std::isfinite(norm(start.total) + start.tolerance)) directions_.clear();
  }
  if (directions_.empty()) summary.initial_momentum.reset();
}

void MomentumWatch::watch(std::int64_t step, const Console& console) {
  if (directions_.empty() || (step % look_every != 0 && step != run_.setup.steps)) return;
  const Reading now = read_momentum(run_, engine_);
  const Real3 initial = *summary_.initial_momentum;
  const auto change = [&](const Real3& direction) { return std::abs(dot(now.total - initial, direction)); };
  const Real3 worst = std::ranges::max(directions_, {}, change);
  if (!(change(worst) > std::max(now.tolerance, summary_.momentum_tolerance))) return;
  directions_.clear();
  const std::string along = worst.x == 1 ? "x" : worst.y == 1 ? "y" : worst.z == 1 ? "z" : "B_external";
  console.warn(fmt::format(
      "by step {} the total momentum along {} has gone from {:.3g} to {:.3g}, though it should be "
      "conserved: the mesh drags on the plasma; try {} (see docs/resolution.md)",
      step, along, dot(initial, worst), dot(now.total, worst), cures_of_drag(run_.setup.problem)));
}

}  // namespace semipic::detail
