// The particle stores under uneven plasmas, the clearing of what they deposit, and the memory of the
// precision levels.
#include "experiments/app/verify/gather.hpp"
#include "experiments/app/verify/particle_deviation.hpp"
#include "experiments/app/verify/random_state.hpp"
#include "tests/support/plans.hpp"
#include "tests/support/plasma.hpp"

namespace semipic::test {
namespace {

constexpr int particle_count = 8000;
constexpr int flight_steps = 8;

/// In cells, and cells per step.
struct Flight {
  Real3 position, velocity;
};

/// Counts vary as in a Harris sheet over a thin background, and everything drifts across the sheet.
Flight harris_sheet(verify::Random& random) {
  const double sheet = std::clamp(8 + std::atanh(random.uniform(-0.999, 0.999)), 0.0, 15.9);
  return {
      {random.uniform(0, 16), random.below(10) == 0 ? random.uniform(0, 16) : sheet, random.uniform(0, 2)},
      random.vector(0.3) + Real3{0, 0.4, 0}};
}

Flight expansion(verify::Random& random) {
  return {Real3{8.25, 8.25, 1.25} + random.vector(0.2), random.vector(0.9)};
}

/// All are in one cell after `flight_steps`.
Flight pile_up(verify::Random& random) {
  const Real3 position{random.uniform(0, 16), random.uniform(0, 16), random.uniform(0, 2)};
  return {position, 1.0 / flight_steps * (Real3{8.25, 8.25, 1.25} - position)};
}

/// The charges are too small to bend a path.
HostState ballistic_state(const Problem& problem, Flight (*draw)(verify::Random&),
                          int count = particle_count) {
  verify::Random random(5);
  HostState state = vacuum(problem.grid);
  for (int i = 0; i < count; ++i) {
    const auto [position, velocity] = draw(random);
    const Real3 dx = problem.grid.spacing();
    add_particle(problem, state, position,
                 1 / problem.dt * Real3{velocity.x * dx.x, velocity.y * dx.y, velocity.z * dx.z},
                 i % 2 == 0 ? -1e-40 : 1e-40);
  }
  return state;
}

verify::Records in_free_flight(const Problem& problem, const HostState& start, int steps) {
  HostState moved;
  for (const ParticleRecord& p : start.particles) {
    Real3 position = position_of(problem, p);
    for (int axis = 0; axis < 3; ++axis) {
      const double cells = problem.grid.cells[axis];
      position[axis] += steps * problem.dt * p.velocity[axis] / problem.grid.spacing()[axis];
      position[axis] -= cells * std::floor(position[axis] / cells);
    }
    add_particle(problem, moved, position, p.velocity, p.charge);
  }
  return moved.particles;
}

TEST_CASE("the incremental sort follows uneven plasmas, in memory that follows the particle count",
          "[device]") {
  const std::string backend = tested_backend_name();
  const std::string deposit = GENERATE("moment", "fused");
  const Problem problem = box({16, 16, 2}, "------", GENERATE(Shape::cic, Shape::tsc));
  const std::size_t plasma = GENERATE(0, 1, 2);
  CAPTURE(backend, deposit, problem.shape, plasma);
  const HostState start = ballistic_state(problem, std::array{harris_sheet, expansion, pile_up}[plasma]);
  const auto simulation = started(problem, plan_for(problem, {backend, "incremental", deposit}), start);
  const Particles& particles = simulation->state().particles;

  for (int step = 1; step <= 2 * flight_steps; ++step) {
    simulation->step();
    CAPTURE(step);
    REQUIRE(verify::grouping_deviation(*simulation).where.empty());
    // Room for the fullest cell in every bin would be 500 times the count.
    CHECK(particles.capacity() < 3 * particle_count + 16 * particles.grid().bin_count());
    if (step % flight_steps != 0) continue;
    const verify::Records actual = verify::gather_state(*simulation).particles;
    const verify::Records expected = in_free_flight(problem, start, step);
    REQUIRE(verify::census_deviation(problem, actual, expected).where.empty());
    CHECK(verify::motion_deviation(problem, actual, expected, 0, 0).position.error < 1e-13);
  }
}

constexpr Int3 tall_box{4, 4, 40};

Real3 anywhere(verify::Random& random) {
  return {random.uniform(0, tall_box.x), random.uniform(0, tall_box.y), random.uniform(0, tall_box.z)};
}
/// Only those that cross the periodic ends move far in the store.
Flight simmer(verify::Random& random) { return {anywhere(random), random.vector(0.6)}; }
Flight wind(verify::Random& random) { return {anywhere(random), random.vector(0.05) + Real3{0.3, 0, -0.5}}; }
Flight shuffle(verify::Random& random) { return {anywhere(random), random.vector(25)}; }
Flight collapse(verify::Random& random) {
  const Real3 position = anywhere(random);
  return {position, 1.0 / flight_steps * (Real3{1.25, 2.25, 20.25} - position)};
}

TEST_CASE("the packed sort follows any motion within 1.4 times the bare particles", "[device]") {
  constexpr int count = 100'000;
  const std::string deposit = GENERATE("moment", "stream");
  const std::size_t plasma = GENERATE(0, 1, 2, 3);
  const Problem problem = box(tall_box, "------", plasma % 2 == 0 ? Shape::cic : Shape::tsc);
  const Plan plan = plan_for(problem, {tested_backend_name(), "packed", deposit});
  CAPTURE(label(plan), plasma);
  const HostState start =
      ballistic_state(problem, std::array{simmer, wind, shuffle, collapse}[plasma], count);
  const auto empty = started(problem, plan, vacuum(problem.grid));
  const auto simulation = started(problem, plan, start);
  const Particles& particles = simulation->state().particles;
  const auto held = [](const Simulation& one) {
    return static_cast<double>(one.context().exec().memory_use().current);
  };

  int slides = 0;
  for (int step = 1; step <= flight_steps; ++step) {
    const bool below = particles.lead_is_below();
    simulation->pipeline().advance(simulation->state());
    slides += particles.lead_is_below() != below ? 1 : 0;
    CAPTURE(step);
    REQUIRE(verify::grouping_deviation(*simulation).where.empty());
    CHECK(held(*simulation) - held(*empty) < 1.4 * 64 * count);
  }
  // A shuffle is beyond the waves, and so is the end of a collapse.
  CHECK(slides >= std::array{flight_steps, flight_steps, 0, flight_steps - 2}[plasma]);
  CHECK(slides <= std::array{flight_steps, flight_steps, 0, flight_steps - 1}[plasma]);
  const verify::Records actual = verify::gather_state(*simulation).particles;
  const verify::Records expected = in_free_flight(problem, start, flight_steps);
  REQUIRE(verify::census_deviation(problem, actual, expected).where.empty());
  CHECK(verify::motion_deviation(problem, actual, expected, 0, 0).position.error < 1e-13);
}

TEST_CASE("particles that move in waves are pushed and deposited as the reference does", "[device]") {
  const Problem problem = box(tall_box, GENERATE("------", "EM--ME"), GENERATE(Shape::cic, Shape::tsc));
  const HostState start =
      verify::random_state(problem, {.most_per_cell = 24, .travel = 0.1, .fast_travel = 2.5});
  verify::Bench bench({"tall", problem, start}, 2);
  for (const char* precision : {"double", "single-position"}) {
    const StrategyChoice names{tested_backend_name(), "packed", "stream", precision, "auto",
                               precision[0] == 'd'};
    const auto simulation = started(problem, plan_for(problem, names), start);
    const bool below = simulation->state().particles.lead_is_below();
    simulation->step();
    REQUIRE(simulation->state().particles.lead_is_below() != below);
    check_agrees_with_reference(bench, plan_for(problem, names));
  }
}

TEST_CASE("a mass matrix that is cleared only in part holds nothing of earlier steps", "[device]") {
  const Int3 cells = GENERATE(Int3{10, 22, 20}, Int3{66, 64, 1});
  const Problem problem = box(cells, GENERATE("------", "EMME--"), GENERATE(Shape::cic, Shape::tsc));
  Plan plan = plan_for(problem, {tested_backend_name(), "packed", "stream"});
  plan.choice.solver.plasma = {.known = true, .filled = GENERATE(0.1, 1.0)};
  CAPTURE(label(plan), cells.z, problem.grid.periodic(0), plan.choice.solver.plasma.filled);
  const auto simulation =
      started(problem, plan,
              verify::random_state(
                  problem, {.travel = 3, .fast_travel = 9, .first_cell = {0, 5, 0}, .end_cell = {2, 7, 1}}));
  for (int step = 0; step < 4; ++step) simulation->pipeline().advance(simulation->state());
  const HostField partly = simulation->state().moments.mass.download();
  simulation->pipeline().forget_moments();
  simulation->start();
  const HostField wholly = simulation->state().moments.mass.download();

  double largest = 0, error = 0;
  for (std::size_t i = 0; i < wholly.values.size(); ++i) {
    largest = std::max(largest, std::abs(wholly.values[i]));
    error = std::max(error, std::abs(partly.values[i] - wholly.values[i]));
  }
  CHECK(error < 1e-14 * largest);
}

TEST_CASE("each FP32 level halves the arrays that it names", "[device]") {
  const std::string backend = tested_backend_name();
  const Problem problem = box({4, 3, 2}, "EM----", GENERATE(Shape::cic, Shape::tsc));
  const auto bytes = [&](const std::string& precision) {
    const auto simulation = started(problem, plan_for(problem, {backend, "full", "sorted", precision}),
                                    verify::random_state(problem, {}));
    simulation->step();
    const State& state = simulation->state();
    return std::array{state.particles.offset[0].bytes().size(),
                      state.particles.velocity[0].bytes().size(),
                      state.fields.e.bytes().size(),
                      state.fields.b.bytes().size(),
                      state.moments.current.bytes().size(),
                      state.moments.mass.bytes().size(),
                      state.particles.charge.bytes()};
  };
  const auto full = bytes("double");
  const std::map<std::string, std::size_t> halved_arrays{{"single-position", 1},
                                                         {"single-position-velocity", 2},
                                                         {"single-particles-moments-fields-double-mass", 6},
                                                         {"single-particles-moments-fields", 6}};
  for (const auto& [precision, halved] : halved_arrays) {
    const auto actual = bytes(precision);
    for (std::size_t i = 0; i < full.size(); ++i) CHECK(actual[i] * (i < halved ? 2 : 1) == full[i]);
  }
}

}  // namespace
}  // namespace semipic::test
