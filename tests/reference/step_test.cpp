// The reference's step, against closed forms.
#include <complex>
#include <numbers>

#include "experiments/app/verify/deviation.hpp"
#include "experiments/app/verify/random_state.hpp"
#include "lib/core/box.hpp"
#include "reference/reference.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/plasma.hpp"

namespace semipic::test {
namespace {

using std::numbers::pi;

void fill(HostField& field, int component, double value) {
  for_each_point(field.extent, [&](Int3 point) { field(component, point) = value; });
}

void run(reference::Simulation& simulation, int steps) {
  for (int step = 0; step < steps; ++step) {
    REQUIRE(simulation.step().outcome != SolveReport::Outcome::not_converged);
  }
}

/// A cold species at rest along x, with a plasma frequency of 1.
HostState cold_plasma(const Problem& problem, int per_cell) {
  const double charge = problem.grid.cell_volume() / (4 * pi * problem.species[1].charge_to_mass * per_cell);
  HostState state = vacuum(problem.grid);
  for (int i = 0; i < problem.grid.cells.x * per_cell; ++i) {
    add_particle(problem, state, {(i + 0.5) / per_cell, 0.3, 0.6}, {}, charge);
  }
  return state;
}

TEST_CASE("one particle deposits the moments worked out by hand") {
  const Shape shape = GENERATE(Shape::cic, Shape::tsc);
  Problem problem = box({6, 1, 1}, "------", shape);  // V = 1/8 and beta = 1/2
  problem.b_external = {0, 0, 2};                     // alpha = ((1, 1, 0), (-1, 1, 0), (0, 0, 2)) / 2
  HostState state = vacuum(problem.grid);
  add_particle(problem, state, {2.25, 0.4, 0.9}, {3, 1, 5}, 0.125);
  const double w2 = shape == Shape::cic ? 0.75 : 0.6875;
  const double w3 = shape == Shape::cic ? 0.25 : 0.28125;

  const reference::Moments moments = reference::deposit(problem, state);
  CHECK(moments.charge(0, {2, 0, 0}) == Approx(w2));
  CHECK(moments.charge(0, {1, 0, 0}) == Approx(1 - w2 - w3));
  CHECK(moments.current(0, {3, 0, 0}) == Approx(2 * w3));
  CHECK(moments.current(1, {3, 0, 0}) == Approx(-w3));
  CHECK(moments.current(2, {3, 0, 0}) == Approx(5 * w3));
  CHECK(moments.mass({2, 0, 0}, {3, 0, 0})[0][1] == Approx(w2 * w3 / 4));
  CHECK(moments.mass({3, 0, 0}, {2, 0, 0})[1][0] == Approx(-w2 * w3 / 4));
  CHECK(reference::scalar_mass(problem, state.particles)({2, 0, 0}, {2, 0, 0})[0][0] == Approx(w2 * w2));
}

TEST_CASE("a positive charge gyrates clockwise about B and a negative one anticlockwise") {
  Problem problem = box({3, 2, 3}, "------", GENERATE(Shape::cic, Shape::tsc));
  const double sign = GENERATE(-1.0, 1.0);
  // Together they turn the velocity by 2 atan(beta B) = 2 pi / 12 in each step.
  const double b = std::tan(pi / 12) / (4 * problem.dt / 2);
  problem.b_external.z = 0.25 * b;
  HostState start = vacuum(problem.grid);
  fill(start.b, 2, 0.75 * b);
  add_particle(problem, start, {1.2, 0.7, 0.1}, {1, 0, 0.5}, sign * 1e-30);
  reference::Simulation simulation(problem, start);
  const ParticleRecord& particle = simulation.state().particles[0];
  const auto length = [](Real3 v) { return std::sqrt(dot(v, v)); };

  run(simulation, 3);
  CHECK(length(particle.velocity - Real3{0, -sign, 0.5}) < 1e-14);
  run(simulation, 9);
  CHECK(length(particle.velocity - Real3{1, 0, 0.5}) < 1e-14);
  CHECK(length(position_of(problem, particle) - Real3{1.2, 0.7, 1.6}) < 1e-13);
}

TEST_CASE("a plane wave with E along y and B along z travels towards +x") {
  Problem problem = box({64, 1, 1}, "------", Shape::cic);
  const double phase_per_cell = 2 * pi / 64;
  HostState start = vacuum(problem.grid);
  for (int i = 0; i < 64; ++i) {
    start.e(1, {i, 0, 0}) = std::cos(phase_per_cell * i);
    start.b(2, {i, 0, 0}) = std::cos(phase_per_cell * (i + 0.5));
  }
  reference::Simulation simulation(problem, start);
  run(simulation, 32);  // 16 cells
  CHECK(simulation.state().e(1, {16, 0, 0}) == Approx(1).epsilon(1e-3));
}

TEST_CASE("the reference loses exactly (2 theta - 1) times the energy of the change in its fields") {
  Problem problem = box({3, 2, 2}, GENERATE("------", "EM--MM"), GENERATE(Shape::cic, Shape::tsc));
  problem.theta = GENERATE(0.5, 0.6, 1.0);
  problem.smoothing.passes = 1;
  problem.b_external = {0.2, 0.1, -0.4};
  reference::Simulation simulation(problem, verify::random_state(problem, {.fast_travel = 3}));
  for (int step = 0; step < 5; ++step) {
    const double before = simulation.totals().energy_total();
    HostState change{simulation.state().e, simulation.state().b, {}};
    run(simulation, 1);
    reference::add_scaled(change.e, -1, simulation.state().e);
    reference::add_scaled(change.b, -1, simulation.state().b);
    const double loss =
        (2 * problem.theta - 1) * reference::Simulation(problem, change).totals().energy_total();
    CHECK(std::abs(before - loss - simulation.totals().energy_total()) < 4e-15 * before);
  }
}

TEST_CASE("the reference conserves energy to 1e-13 over 1000 steps") {
  Problem problem = box({3, 2, 1}, "EM----", GENERATE(Shape::cic, Shape::tsc));
  problem.smoothing.passes = 1;
  reference::Simulation simulation(problem, verify::random_state(problem, {.most_per_cell = 2}));
  CHECK(energy_error(simulation, 1000) < 1e-13);
}

TEST_CASE("waves in a cold plasma converge at second order in space") {
  const Shape shape = GENERATE(Shape::cic, Shape::tsc);
  const int component = GENERATE(0, 1);
  const double frequency = component == 0 ? 1 : std::sqrt(2.0);  // Langmuir and light, at k = 1
  const auto error = [&](int cells) {
    Problem problem = box({cells, 1, 1}, "------", shape);
    problem.grid.length.x = 2 * pi;
    problem.dt = 0.01;
    constexpr double amplitude = 1e-8;
    HostState start = cold_plasma(problem, 4);
    for (int i = 0; i < cells; ++i) start.e(component, {i, 0, 0}) = amplitude * std::cos(2 * pi * i / cells);
    reference::Simulation simulation(problem, start);
    run(simulation, 100);
    return simulation.state().e(component, {}) / amplitude - std::cos(frequency);
  };
  CHECK(std::log2(error(12) / error(24)) == Approx(2).margin(0.1));
}

TEST_CASE("a plasma oscillation in a static B converges at second order in time") {
  const Shape shape = GENERATE(Shape::cic, Shape::tsc);
  // E_x + i E_y is a sum of the two modes with w^2 - w_c w = 1, here at w_c = 3/2 and t = 2.
  const std::complex<double> exact = 0.2 * std::polar(1.0, -2 * 2.0) + 0.8 * std::polar(1.0, 0.5 * 2.0);
  const auto error = [&](int steps) {
    Problem problem = box({1, 1, 1}, "------", shape);
    problem.dt = 2.0 / steps;
    problem.b_external.z = 1.5 / problem.species[1].charge_to_mass;
    HostState start = cold_plasma(problem, 1);
    fill(start.e, 0, 1);
    reference::Simulation simulation(problem, start);
    run(simulation, steps);
    return std::abs(std::complex(simulation.state().e(0, {}), simulation.state().e(1, {})) - exact);
  };
  CHECK(std::log2(error(40) / error(80)) == Approx(2).margin(0.02));
}

TEST_CASE("the Gauss residual vanishes for a field that matches its charge") {
  const Problem problem = box({4, 1, 1}, "------", Shape::cic);
  HostState state = vacuum(problem.grid);
  add_particle(problem, state, {1, 0, 0}, {}, problem.grid.cell_volume() / (4 * pi));
  add_particle(problem, state, {3, 0, 0}, {}, -problem.grid.cell_volume() / (4 * pi));
  // 4 pi rho is 1/2 in the first two cells and -1/2 in the others.
  CHECK(reference::Simulation(problem, state).totals().gauss_residual == Approx(0.5));
  state.e(0, {0, 0, 0}) = -0.25;
  state.e(0, {2, 0, 0}) = 0.25;
  CHECK(reference::Simulation(problem, state).totals().gauss_residual < 1e-15);
}

TEST_CASE("the reference's solve tells convergence, round-off and failure apart") {
  using Outcome = SolveReport::Outcome;
  const Problem problem = box({4, 3, 2}, "EM----", Shape::cic);
  const HostState start = verify::random_state(problem, {});

  const SolveReport nothing = reference::Simulation(problem, vacuum(problem.grid)).step();
  CHECK((nothing.outcome == Outcome::converged && nothing.iterations == 0 && nothing.residual == 0));
  const SolveReport loose = reference::Simulation(problem, start, {.tolerance = 1e-6, .restart = 3}).step();
  CHECK((loose.outcome == Outcome::converged && loose.residual < 1e-6 && loose.residual > 1e-9));
  const SolveReport tight = reference::Simulation(problem, start, {.tolerance = 1e-20}).step();
  CHECK((tight.outcome == Outcome::round_off && tight.residual < 1e-15));

  reference::Simulation starved(problem, start, {.max_iterations = 2});
  CHECK(starved.step().outcome == Outcome::not_converged);
  CHECK(starved.state().b.values == start.b.values);
  HostState poisoned = start;
  poisoned.b.values[3] = NAN;
  CHECK(reference::Simulation(problem, poisoned).step().outcome == Outcome::not_converged);
}

}  // namespace
}  // namespace semipic::test
