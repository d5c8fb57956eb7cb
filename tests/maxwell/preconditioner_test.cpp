// A solve converges under a wrong preconditioner too, only more slowly. So each is given a plasma whose
// operator it claims to invert, and is judged by the iterations.
#include "strategies/preconditioner/preconditioners.hpp"
#include "tests/maxwell/rig.hpp"
#include "tests/support/catch.hpp"

namespace semipic::test {
namespace {

using enum Boundary;
using Walls = std::array<std::array<Boundary, 2>, 3>;

/// c dt/dx = 5 and w_p dt = 4.
Problem stiff_box(Int3 cells, Shape shape = Shape::cic, const Walls& walls = {}) {
  Problem problem = plasma_box(cells, shape, walls);
  problem.dt = 0.5;
  return problem;
}

/// Particles at the Gauss points of each half cell, so that M is that of a continuous plasma, without noise.
HostState quiet_state(const Problem& problem, Real3 b, const std::function<double(Int3)>& density) {
  const Grid& grid = problem.grid;
  HostState state = random_state(problem, 0);
  for_each_point(grid.cells, [&](Int3 cell) {
    for (int c = 0; c < 3; ++c) state.b(c, cell) = b[c];
  });
  const bool cic = problem.shape == Shape::cic;
  const std::vector<double> points = cic ? std::vector{0.21132486540518713, 0.7886751345948129}
                                         : std::vector{0.05635083268962915, 0.25, 0.44364916731037085,
                                                       0.5563508326896291,  0.75, 0.9436491673103709};
  const auto share = [&](int point) { return cic ? 0.5 : point % 3 == 1 ? 8.0 / 36 : 5.0 / 36; };
  const int count = static_cast<int>(points.size());
  for_each_point(grid.cells, [&](Int3 cell) {
    for_each_point({count, count, count}, [&](Int3 point) {
      ParticleRecord particle{};
      particle.charge = -density(cell) * grid.cell_volume() / (4 * std::numbers::pi);
      for (int axis = 0; axis < 3; ++axis) {
        const double position = cell[axis] + points[point[axis]] + cell_shift(problem.shape);
        particle.cell[axis] = static_cast<int>(position) % grid.nodes()[axis];
        particle.offset[axis] = position - std::floor(position);
        particle.charge *= share(point[axis]);
      }
      state.particles.push_back(particle);
    });
  });
  return state;
}

double uniform(Int3 /*cell*/) { return 1; }

/// NVIDIA's transforms round to TF32, which one more iteration makes up for.
int at_once() { return routes().front().backend == Backend::cuda ? 2 : 1; }

int iterations(const Problem& problem, const HostState& state, const PreconditionerEntry& preconditioner,
               const std::map<std::string, double>& options = {}) {
  const SolveReport report = Rig(problem, state,
                                 {.solver = {.tolerance = 1e-4, .options = options},
                                  .route = routes().front(),
                                  .preconditioner = preconditioner})
                                 .solve();
  CHECK(report.outcome == SolveReport::Outcome::converged);
  return report.iterations;
}

TEST_CASE("fourier inverts a uniform magnetised plasma at once, with either filter", "[device]") {
  Problem problem = GENERATE(stiff_box({7, 6, 4}), stiff_box({18, 5, 1}), stiff_box({1, 1, 9}),
                             stiff_box({4, 3, 2}, Shape::tsc));
  problem.smoothing = GENERATE(Smoothing{}, Smoothing{.stencil = 7, .passes = 3, .alpha = 0.3},
                               Smoothing{.stencil = 27, .passes = 1});
  CAPTURE(problem.grid.cells.x, problem.smoothing.passes);
  CHECK(iterations(problem, quiet_state(problem, {0.05, -0.1, 0.08}, uniform), fourier_entry()) <= at_once());
}

TEST_CASE("fourier inverts an unmagnetised plasma between any walls", "[device]") {
  const Walls walls = GENERATE(Walls{{{pec, pec}, {}, {}}}, Walls{{{}, {pmc, pec}, {}}},
                               Walls{{{pmc, pmc}, {pec, pmc}, {pec, pec}}});
  Problem problem =
      GENERATE_COPY(stiff_box({6, 5, 4}, Shape::cic, walls), stiff_box({3, 3, 2}, Shape::tsc, walls));
  problem.smoothing.passes = 2;
  CHECK(iterations(problem, quiet_state(problem, {}, uniform), fourier_entry()) <= at_once());
}

TEST_CASE("lines inverts a layered plasma at once, along its axis only", "[device]") {
  const int axis = GENERATE(0, 1, 2);
  Walls walls{};
  const bool walled = GENERATE(false, true);
  if (walled) walls[axis] = {pec, pmc};
  CAPTURE(axis, walled);
  const Problem problem = stiff_box({7, 6, 5}, Shape::cic, walls);
  const HostState state =
      quiet_state(problem, {0.05, -0.1, 0.08}, [&](Int3 cell) { return cell[axis] < 3 ? 4 : 0.01; });
  CHECK(iterations(problem, state, lines_entry(), {{"axis", axis}}) <= at_once());
  CHECK(iterations(problem, state, lines_entry(), {{"axis", (axis + 1) % 3}}) > 5);
}

TEST_CASE("tiles follow a density that neither fourier nor lines can", "[device]") {
  Problem problem = plasma_box({48, 40, 1}, Shape::cic, GENERATE(Walls{}, Walls{{{pec, pmc}, {}, {}}}));
  problem.species[0].charge_to_mass = -160'000;
  const HostState state = quiet_state(problem, {}, [](Int3 cell) {
    return std::exp(
        -3 * (2 + std::cos(cell.x * std::numbers::pi / 24) + std::cos(cell.y * std::numbers::pi / 20)) / 2);
  });
  const int tiled = iterations(problem, state, tiles_entry(), {{"width", 8}});
  CHECK(3 * tiled < iterations(problem, state, fourier_entry()));
  CHECK(2 * tiled < iterations(problem, state, lines_entry()));
}

}  // namespace
}  // namespace semipic::test
