// What every backend must keep: the energy, the walls' constraints, and each particle inside the box.
#include "experiments/app/verify/random_state.hpp"
#include "lib/core/box.hpp"
#include "reference/mesh.hpp"
#include "tests/support/plans.hpp"
#include "tests/support/plasma.hpp"

namespace semipic::test {
namespace {

/// Hot, with an oblique B.
Problem magnetised_box(const std::string& walls, Shape shape) {
  Problem problem = box({3, 2, 2}, walls, shape);
  problem.b_external = {0.3, -0.5, 0.2};
  return problem;
}

HostState hot_plasma(const Problem& problem) {
  return verify::random_state(problem, {.most_per_cell = 3, .crowds = {9}, .fast_travel = 2.5});
}

double largest_pinned_e(const Grid& grid, const HostField& e) {
  double largest = 0;
  for_each_point(grid.nodes(), [&](Int3 node) {
    for (int axis = 0; axis < 3; ++axis) {
      if (grid.periodic(axis) || (node[axis] != 0 && node[axis] != grid.cells[axis])) continue;
      const bool pec = grid.boundaries[axis][node[axis] == 0 ? 0 : 1] == Boundary::pec;
      for (int i = 0; i < 3; ++i) {
        if (pec == (i != axis)) largest = std::max(largest, std::abs(e(i, node)));
      }
    }
  });
  return largest;
}

TEST_CASE("energy is conserved to 1e-13 over 1000 steps, and pinned E stays exactly zero", "[device]") {
  const std::string backend = tested_backend_name();
  const std::string walls = GENERATE("------", "EEEEEE", "MMMMMM", "EM--ME");
  const Shape shape = GENERATE(Shape::cic, Shape::tsc);
  const int passes = GENERATE(0, 2);
  const std::string precision = GENERATE("double", "single-position");
  Problem problem = magnetised_box(walls, shape);
  problem.smoothing = {precision == "double" ? 7 : 27, passes};
  CAPTURE(backend, walls, shape, passes, precision);

  const HostState start = hot_plasma(problem);
  const auto simulation =
      started(problem, plan_for(problem, {.backend = backend, .precision = precision}), start);
  CHECK(energy_error(*simulation, 1000) < 1e-13);
  CHECK(largest_pinned_e(problem.grid, simulation->download().e) == 0);
  CHECK(simulation->totals().particles == start.particles.size());
}

TEST_CASE("every sort and deposit conserves energy", "[device]") {
  Problem problem = magnetised_box("EM--ME", GENERATE(Shape::cic, Shape::tsc));
  problem.scheme = GENERATE(Scheme{}, Scheme{Scheme::MagneticField::centred, Scheme::Gauss::displace});
  for (const Plan& plan : all_plans(problem, "single-position")) {
    INFO(label(plan));
    CHECK(energy_error(*started(problem, plan, hot_plasma(problem)), 100) < 1e-13);
  }
}

TEST_CASE("particles aimed at every face, edge and corner keep their count, charge and energy", "[device]") {
  const Problem problem = box({2, 2, 2}, GENERATE("EEMMEM", "------"), GENERATE(Shape::cic, Shape::tsc));
  // From the centre they land exactly on the boundary, or beyond it, or on the opposite one.
  HostState start = vacuum(problem.grid);
  for (const double cells_per_step : {1.0, 1.5, 3.0}) {
    for_each_point({-1, -1, -1}, {2, 2, 2}, [&](Int3 direction) {
      const Real3 velocity =
          cells_per_step / problem.dt * reference::times(vec_cast<double>(direction), problem.grid.spacing());
      add_particle(problem, start, {1, 1, 1}, velocity, direction.x > 0 ? 1e-30 : -2e-30);
    });
  }
  verify::Bench bench({"corners", problem, start}, 3);
  for (const Plan& plan : all_plans(problem)) {
    check_agrees_with_reference(bench, plan);
    INFO(label(plan));
    CHECK(energy_error(*started(problem, plan, start), 8) < 1e-13);
  }
}

TEST_CASE("an FP32 offset that rounds to 1 stays in [0, 1), at the edge of the box too", "[device]") {
  const Problem problem = box({3, 1, 1}, GENERATE("------", "EM----"), GENERATE(Shape::cic, Shape::tsc));
  const double cell_per_step = problem.grid.spacing().x / problem.dt;
  HostState start = vacuum(problem.grid);
  // Whole positions are the faces of CIC cells and the walls; halves are the faces of TSC cells.
  for (int half_cells = 0; half_cells < 6; ++half_cells) {
    add_particle(problem, start, {0.5 * half_cells, 0.25, 0.25}, {-1e-9 * cell_per_step, 0, 0}, 1e-40);
    add_particle(problem, start, {0.5 * (half_cells + 1) - 0x1p-24, 0.25, 0.25}, {4e-8 * cell_per_step, 0, 0},
                 1e-40);
  }
  verify::Bench bench({"rounding", problem, start}, 3);
  for (const char* precision : {"single-position", "single-position-velocity"}) {
    for (const Plan& plan : all_plans(problem, precision)) check_agrees_with_reference(bench, plan);
  }
}

TEST_CASE("particles that cross the box many times in a step land where the reference puts them",
          "[device]") {
  const Problem problem = magnetised_box("--EMMM", GENERATE(Shape::cic, Shape::tsc));
  verify::Bench bench({"fast", problem, verify::random_state(problem, {.travel = 1.5, .fast_travel = 1000})},
                      1);
  for (const Plan& plan : all_plans(problem)) check_agrees_with_reference(bench, plan);
}

TEST_CASE("a box with nothing in it stays empty", "[device]") {
  const Problem problem = magnetised_box("EM----", GENERATE(Shape::cic, Shape::tsc));
  verify::Bench bench({"nothing", problem, vacuum(problem.grid)}, 2);
  for (const Plan& plan : all_plans(problem)) check_agrees_with_reference(bench, plan);
}

}  // namespace
}  // namespace semipic::test
