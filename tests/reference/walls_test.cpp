// The reference's walls, against what needs no wall code: the method of images and the modes of a cavity.
#include <numbers>

#include "experiments/app/verify/deviation.hpp"
#include "experiments/app/verify/random_state.hpp"
#include "lib/core/box.hpp"
#include "reference/reference.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/plasma.hpp"

namespace semipic::test {
namespace {

struct System {
  Problem problem;
  HostState state;
};

/// Points beyond `field` take the value at `twice_wall` minus their index, times `normal` or its opposite.
HostField mirrored(const HostField& field, Int3 extent, int axis, int twice_wall, double normal) {
  HostField whole(extent, 3);
  for_each_point(extent, [&](Int3 point) {
    const bool image = point[axis] >= field.extent[axis];
    Int3 source = point;
    if (image) source[axis] = twice_wall - point[axis];
    for (int i = 0; i < 3; ++i)
      whole(i, point) = field(i, source) * (!image ? 1 : i == axis ? normal : -normal);
  });
  return whole;
}

/// The box joined to its image in the high wall of `axis`. If both walls were alike, the result is periodic.
System doubled(const System& half, int axis) {
  const auto [low, high] = half.problem.grid.boundaries[axis];
  const int twice_wall = 2 * half.problem.grid.cells[axis];
  Problem problem = half.problem;
  problem.grid.cells[axis] *= 2;
  problem.grid.length[axis] *= 2;
  problem.grid.boundaries[axis].fill(low == high ? Boundary::periodic : low);

  const double normal_e = high == Boundary::pec ? 1 : -1;
  HostState state{mirrored(half.state.e, problem.grid.nodes(), axis, twice_wall, normal_e),
                  mirrored(half.state.b, problem.grid.cells, axis, twice_wall - 1, -normal_e),
                  half.state.particles};
  for (const ParticleRecord& particle : half.state.particles) {
    Real3 position = position_of(problem, particle);
    Real3 velocity = particle.velocity;
    position[axis] = twice_wall - position[axis];
    velocity[axis] *= -1;
    add_particle(problem, state, position, velocity, -normal_e * particle.charge);
  }
  return {problem, state};
}

TEST_CASE("a walled step equals the periodic step of the box with its images") {
  const Shape shape = GENERATE(Shape::cic, Shape::tsc);
  const std::string walls = GENERATE("EE----", "--MM--", "----EM", "MEEEMM");
  const Smoothing smoothing = GENERATE(Smoothing{}, Smoothing{7, 2, 0.3}, Smoothing{27, 1});
  CAPTURE(shape, walls, smoothing.stencil, smoothing.passes);
  Problem problem = box({2, 3, 1}, walls, shape);
  problem.smoothing = smoothing;
  reference::Simulation walled(problem, verify::random_state(problem, {.most_per_cell = 2}));

  System images{problem, walled.state()};
  for (int axis = 0; axis < 3; ++axis) {
    while (!images.problem.grid.periodic(axis)) images = doubled(images, axis);
  }
  reference::Simulation periodic(images.problem, images.state);
  CHECK(walled.totals().gauss_residual == Approx(periodic.totals().gauss_residual).epsilon(1e-13));
  walled.step();
  periodic.step();

  CHECK(verify::field_deviation("E", periodic.state().e, walled.state().e, 1).error < 1e-13);
  CHECK(verify::field_deviation("B", periodic.state().b, walled.state().b, 1).error < 1e-13);
  REQUIRE(!walled.state().particles.empty());
  for (std::size_t i = 0; i < walled.state().particles.size(); ++i) {
    for (int axis = 0; axis < 3; ++axis) {
      // A particle that bounces has changed places with its image.
      CHECK(std::abs(walled.state().particles[i].velocity[axis]) ==
            Approx(std::abs(periodic.state().particles[i].velocity[axis])).epsilon(0).margin(1e-13));
    }
  }
}

TEST_CASE("a cavity mode rings at the frequency of the discrete curl and the midpoint rule") {
  const std::string walls = GENERATE("EEEE--", "MMMM--", "EMME--");
  CAPTURE(walls);
  const Problem problem = box({7, 5, 1}, walls, Shape::cic);
  const Grid& grid = problem.grid;
  const auto phase_per_cell = [&](int axis, int half_waves) {
    const bool alike = grid.boundaries[axis][0] == grid.boundaries[axis][1];
    return std::numbers::pi * (half_waves + (alike ? 0 : 0.5)) / grid.cells[axis];
  };
  const auto profile = [&](int axis, double phase) {
    return grid.boundaries[axis][0] == Boundary::pec ? std::sin(phase) : std::cos(phase);
  };
  const double px = phase_per_cell(0, 2);
  const double py = phase_per_cell(1, 1);
  HostState start = vacuum(grid);
  for_each_point(grid.nodes(), [&](Int3 n) { start.e(2, n) = profile(0, px * n.x) * profile(1, py * n.y); });

  const double k = std::hypot(2 / grid.spacing().x * std::sin(px / 2) * std::cos(py / 2),
                              2 / grid.spacing().y * std::sin(py / 2) * std::cos(px / 2));
  const double phase_per_step = 2 * std::atan(k * problem.dt / 2);
  reference::Simulation simulation(problem, start);
  for (int step = 1; step <= 30; ++step) {
    simulation.step();
    HostField expected(grid.nodes(), 3);
    reference::add_scaled(expected, std::cos(step * phase_per_step), start.e);
    CHECK(verify::field_deviation("E", simulation.state().e, expected, 1).error < 1e-13);
  }
}

TEST_CASE("a fast particle bounces and wraps as often as its path requires") {
  const Problem problem = box({3, 4, 2}, "EM--MM", GENERATE(Shape::cic, Shape::tsc));
  HostState start = vacuum(problem.grid);
  // In cells: x from 1 to 11.25 with three bounces, y from 1 to -8.5, and z from 1 to -2.5 with two bounces.
  add_particle(problem, start, {1, 1, 1}, {20.5, -9.5, -14}, 1e-30);
  reference::Simulation simulation(problem, start);
  simulation.step();

  const ParticleRecord& particle = simulation.state().particles[0];
  const Real3 position = position_of(problem, particle);
  CHECK(position.x == Approx(0.75));
  CHECK(std::fmod(position.y + 4, 4) == Approx(3.5));
  CHECK(position.z == Approx(1.5));
  CHECK(particle.velocity == Real3{-20.5, -9.5, -14});
}

}  // namespace
}  // namespace semipic::test
