// The field equations against the reference, and the energy that they conserve.
#include "lib/maxwell/maxwell.hpp"
#include "lib/core/box.hpp"
#include "lib/maxwell/sweeper.hpp"
#include "reference/maxwell.hpp"
#include "reference/reference.hpp"
#include "tests/maxwell/rig.hpp"
#include "tests/support/catch.hpp"

namespace semipic::test {
namespace {

using enum Boundary;
using Outcome = SolveReport::Outcome;

/// Rows shorter than a SIMD register, as long, and longer by a remainder; flat axes; every wall and filter.
std::vector<Problem> awkward_problems() {
  std::vector<Problem> problems;
  const auto add = [&](Problem problem, Smoothing smoothing, double theta) {
    problem.smoothing = smoothing;
    problem.theta = theta;
    problems.push_back(problem);
  };
  for (const Shape shape : {Shape::cic, Shape::tsc}) {
    add(plasma_box({9, 4, 3}, shape), {}, 0.5);
    add(plasma_box({10, 4, 2}, shape, {{{pec, pmc}, {pmc, pec}, {pec, pec}}}), {7, 3, 0.2}, 0.5);
    add(plasma_box({3, 8, 2}, shape, {{{pmc, pmc}, {pec, pmc}, {}}}), {}, 0.7);
    add(plasma_box({8, 2, 5}, shape, {{{}, {}, {pmc, pec}}}), {27, 2}, 1);
    add(plasma_box({2, 7, 2}, shape), {7, 2, 0}, 0.5);
    add(plasma_box({13, 1, 1}, shape), {7, 4, 0.5}, 0.5);
    add(plasma_box({1, 9, 3}, shape, {{{}, {pec, pec}, {}}}), {27, 1}, 0.5);
  }
  return problems;
}

/// As particles feel it: the components that are odd in a wall vanish there.
HostField b_on_nodes(const Grid& grid, const HostField& b) {
  HostField b_node = reference::average_to_nodes(grid, b);
  for_each_point(grid.nodes(), [&](Int3 node) {
    for (int c = 0; c < 3; ++c) b_node(c, node) *= reference::fold(grid, node).magnetic[c];
  });
  return b_node;
}

TEST_CASE("the operator and a step of the fields equal the reference's", "[ranks][device]") {
  const std::vector<Problem> problems = awkward_problems();
  const std::size_t number = GENERATE_COPY(range(std::size_t{0}, problems.size()));
  const Problem& problem = problems[number];
  const Grid& grid = problem.grid;
  const HostState state = random_state(problem, 2);
  reference::Simulation simulation(problem, state);
  const Totals totals = simulation.totals();
  const HostField e_theta = reference::solve_field(problem, simulation.state(), simulation.moments(), {}).x;
  HostField product = reference::apply_operator(problem, simulation.moments().mass, simulation.state().e);
  reference::add_scaled(product, 1, state.e);  // the pinned rows are the identity
  reference::add_scaled(product, -1, simulation.state().e);
  simulation.step();

  for (const Route& route : routes()) {
    for (const Precision precision : {Precision::full, Precision::single}) {
      for (const std::string preconditioner : {"none", "chebyshev"}) {
        CAPTURE(number, route.backend, route.parallel.overlap, precision, preconditioner);
        const double tolerance = 64 * epsilon_of(row_of(precision).field);
        Rig rig(problem, state, {{.preconditioner = preconditioner}, precision, route});
        Field x(rig.context.exec(), rig.context.layout(), Location::node, Scalar::f64, 3);
        x.upload(state.e);
        CHECK(error_of(rig.maxwell.apply(rig.moments, x), product) < tolerance);

        const FieldTotals before = rig.maxwell.totals(rig.fields, rig.moments);
        CHECK(std::abs(before.energy_electric / totals.energy_electric - 1) < tolerance);
        CHECK(std::abs(before.energy_magnetic / totals.energy_magnetic - 1) < tolerance);
        CHECK(std::abs(before.gauss_residual / totals.gauss_residual - 1) < tolerance);

        const SolveReport report = rig.step();
        CHECK(report.outcome == Outcome::converged);
        CHECK(report.residual <= *rig.choice.tolerance);
        CHECK(error_of(rig.fields.e_theta, e_theta) < tolerance);
        CHECK(error_of(rig.fields.e_push, reference::smoothed(problem, e_theta)) < tolerance);
        CHECK(error_of(rig.fields.e, simulation.state().e) < tolerance);
        CHECK(error_of(rig.fields.b, simulation.state().b) < tolerance);
        CHECK(error_of(rig.fields.b_node, b_on_nodes(grid, simulation.state().b)) < tolerance);
        CHECK(error_of(rig.fields.b_node_old, b_on_nodes(grid, state.b)) < tolerance);

        rig.deposit(simulation.state());
        const FieldTotals after = rig.maxwell.totals(rig.fields, rig.moments);
        CHECK(std::abs(after.gauss_residual / simulation.totals().gauss_residual - 1) < tolerance);
      }
    }
  }
}

TEST_CASE("the double smoothing pass, which GPUs use, equals two passes") {
  Problem problem = GENERATE(plasma_box({9, 2, 5}), plasma_box({2, 1, 1}),
                             plasma_box({5, 1, 3}, Shape::tsc, {{{pec, pmc}, {}, {pmc, pec}}}));
  problem.smoothing = {7, 2, 0.2};
  Rig rig(problem, random_state(problem, 0));
  Executor& exec = rig.context.exec();
  const Sweep sweep{mesh_of(rig.context.layout(), problem.shape)};
  kernels<SmoothingKernels>(exec).smooth(exec, sweep, problem.smoothing, 3, planes_of(rig.fields.e),
                                         planes_of(rig.fields.e_push));
  CHECK(error_of(rig.fields.e_push, reference::smoothed(problem, rig.fields.e.download())) < 1e-15);
}

TEST_CASE("B_external reaches every stored node unchanged, beyond walls too") {
  Problem problem = plasma_box({4, 3, 2}, Shape::tsc, {{{pec, pmc}, {pmc, pec}, {pec, pec}}});
  problem.b_external = {1, 2, 3};
  const HostState empty{{problem.grid.nodes(), 3}, {problem.grid.cells, 3}, {}};
  Rig rig(problem, empty);
  rig.step();
  rig.step();
  const std::size_t points = rig.context.layout().size();
  const double* values = rig.fields.b_node.view<double>().data;
  for (int c = 0; c < 3; ++c) {
    CHECK(std::count(values + c * points, values + (c + 1) * points, problem.b_external[c]) ==
          std::ptrdiff_t(points));
  }
  CHECK(rig.energy() == 0);
}

TEST_CASE("a vacuum keeps its energy to 1e-13 over 1000 steps, at any time step") {
  Problem problem = plasma_box({8, 5, 3}, Shape::cic, {{{}, {pec, pmc}, {}}});
  problem.dt = GENERATE(0.01, 0.1, 0.5);
  const std::string preconditioner = GENERATE("none", "chebyshev");
  CAPTURE(problem.dt, preconditioner);
  Rig rig(problem, random_state(problem, 0), {{.preconditioner = preconditioner}});
  const double initial = rig.energy();
  double worst = 0;
  int converged = 0;
  for (int step = 0; step < 1000; ++step) {
    converged += rig.step().outcome == Outcome::converged;
    worst = std::max(worst, std::abs(rig.energy() / initial - 1));
  }
  CHECK(converged == 1000);
  CHECK(worst < 1e-13);
}

TEST_CASE("the memory estimate is within 3% of what a solve allocates") {
  const Problem problem = plasma_box({12, 12, 12}, GENERATE(Shape::cic, Shape::tsc));
  const Precision precision = GENERATE(Precision::full, Precision::single);
  Rig rig(problem, random_state(problem, 1), {{.preconditioner = GENERATE("none", "chebyshev")}, precision});
  rig.step();
  std::size_t used = rig.context.exec().memory_use().current;
  const Fields& fields = rig.fields;
  for (const Field* field :
       {&fields.e, &fields.b, &fields.e_theta, &fields.e_push, &fields.b_node, &fields.b_node_old}) {
    used -= field->bytes().size();
  }
  used -= rig.moments.current.bytes().size() + rig.moments.mass.bytes().size();
  CHECK(field_solve_bytes(problem, rig.context.layout(), precision, rig.choice) ==
        Approx(used).epsilon(0.03));
}

TEST_CASE("E, B and the carried arrays restart the fields bit for bit") {
  const Problem problem = plasma_box({9, 4, 3}, Shape::cic, {{{pec, pmc}, {}, {}}});
  const HostState state = random_state(problem, 2);
  Rig unbroken(problem, state);
  Rig resumed(problem, state);
  unbroken.step();
  resumed.fields.e.bytes().upload(unbroken.fields.e.bytes().download());
  resumed.fields.b.bytes().upload(unbroken.fields.b.bytes().download());
  for (std::size_t i = 0; i < resumed.maxwell.carried_arrays().size(); ++i) {
    resumed.maxwell.carried_arrays()[i]->upload(unbroken.maxwell.carried_arrays()[i]->download());
  }
  CHECK(resumed.step().residual == unbroken.step().residual);
  CHECK(resumed.fields.e.download().values == unbroken.fields.e.download().values);
}

}  // namespace
}  // namespace semipic::test
