// The scheme for flows, against theory. The energy is exact whatever it does, and so shows nothing.
#include <numbers>

#include "reference/gauss.hpp"
#include "reference/reference.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/plasma.hpp"

namespace semipic::test {
namespace {

using std::numbers::pi;

Problem displacing_line(int cells, const std::string& walls, Shape shape) {
  Problem problem = box({cells, 1, 1}, walls + "----", shape);
  problem.scheme.gauss = Scheme::Gauss::displace;
  return problem;
}

/// Cold electrons of unit density, each moved from its lattice point by `ripple` sin(k x) cells.
HostState rippled_electrons(const Problem& problem, double ripple) {
  constexpr int per_cell = 16;
  const int cells = problem.grid.cells.x;
  HostState state = vacuum(problem.grid);
  for (int n = 0; n < cells * per_cell; ++n) {
    const double x = (n + 0.5) / per_cell;
    add_particle(problem, state, {x + ripple * std::sin(2 * pi * x / cells), 0.5, 0.5}, {},
                 -problem.grid.cell_volume() / (4 * pi * per_cell));
  }
  return state;
}

double largest_move(const Problem& problem, const HostState& from, const HostState& to) {
  double largest = 0;
  for (std::size_t i = 0; i < from.particles.size(); ++i) {
    const Real3 move = position_of(problem, to.particles[i]) - position_of(problem, from.particles[i]);
    largest = std::max(largest, std::abs(move.x));
  }
  return largest;
}

TEST_CASE("a charge that has no field fades by the gain (k dx)^2 / 2 of the displacement") {
  const Problem problem = displacing_line(32, "--", GENERATE(Shape::cic, Shape::tsc));
  const HostState even = rippled_electrons(problem, 0);
  reference::Simulation simulation(problem, rippled_electrons(problem, 0.01));
  const auto ripple_after = [&](int steps) {
    for (int step = 0; step < steps; ++step) simulation.step();
    return largest_move(problem, even, simulation.state());
  };
  CHECK(ripple_after(1) == Approx(0.01).epsilon(1e-3));  // the first step has only one deposit
  const double early = ripple_after(5), late = ripple_after(20);
  // The larger root of z^2 - (1 - gain/2) z + gain/2.
  const double gain = std::pow(2 * pi / 32, 2) / 2;
  const double root = (1 - gain / 2 + std::sqrt(std::pow(1 - gain / 2, 2) - 2 * gain)) / 2;
  CHECK(std::log(late / early) / 20 == Approx(std::log(root)).epsilon(0.03));
}

TEST_CASE("electrons on a fixed background are left where they are, between any walls") {
  Problem problem = displacing_line(6, GENERATE("EE", "EM", "MM"), GENERATE(Shape::cic, Shape::tsc));
  problem.smoothing.passes = GENERATE(0, 2);
  const HostState start = rippled_electrons(problem, 0);
  reference::Simulation simulation(problem, start);
  for (int step = 0; step < 10; ++step) simulation.step();
  CHECK(largest_move(problem, start, simulation.state()) < 1e-3);
}

TEST_CASE("a plasma oscillation that obeys Gauss's law is not displaced") {
  Problem problem = displacing_line(16, "--", GENERATE(Shape::cic, Shape::tsc));
  problem.dt = 2.5;
  HostState start = rippled_electrons(problem, 0);
  for (ParticleRecord& p : start.particles) {
    p.velocity.x = 1e-6 * std::sin(2 * pi * position_of(problem, p).x / 16);
    p.offset.x += problem.dt / 2 * p.velocity.x / problem.grid.spacing().x;
  }
  reference::Simulation displaced(problem, start);
  problem.scheme = {};
  reference::Simulation plain(problem, start);
  for (int step = 0; step < 10; ++step) displaced.step(), plain.step();
  CHECK(largest_move(problem, plain.state(), displaced.state()) <
        1e-3 * largest_move(problem, start, plain.state()));
}

TEST_CASE("centring B makes a particle's motion in a light wave second order in time") {
  const auto field = GENERATE(Scheme::MagneticField::step, Scheme::MagneticField::centred);
  const auto final_speed = [&](int steps) {
    Problem problem = box({16, 1, 1}, "------", Shape::tsc);
    problem.dt = 2.0 / steps;
    problem.scheme.magnetic_field = field;
    HostState start = vacuum(problem.grid);
    for (int i = 0; i < 16; ++i) start.e(1, {i, 0, 0}) = 0.1 * std::cos(2 * pi * i / 16);
    add_particle(problem, start, {2.2, 0.5, 0.5}, {0, 0.2, 0}, 1e-30);
    reference::Simulation simulation(problem, start);
    for (int step = 0; step < steps; ++step) simulation.step();
    return simulation.state().particles[0].velocity.x;
  };
  const double middle = final_speed(200);
  CHECK(std::log2((final_speed(100) - middle) / (middle - final_speed(400))) ==
        Approx(field == Scheme::MagneticField::centred ? 2 : 1).margin(0.1));
}

}  // namespace
}  // namespace semipic::test
