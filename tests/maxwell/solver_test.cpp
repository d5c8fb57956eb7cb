// How a solve ends, whichever solver runs it; the preconditioner; and the assembled operator.
#include <limits>

#include "lib/core/error.hpp"
#include "tests/maxwell/rig.hpp"
#include "tests/support/catch.hpp"

namespace semipic::test {
namespace {

using enum Boundary;
using Outcome = SolveReport::Outcome;

Problem walled_box() { return plasma_box({9, 5, 4}, Shape::cic, {{{}, {pec, pmc}, {}}}); }

std::vector<RigOptions> on_every_route(const SolverChoice& choice, Precision precision = Precision::full) {
  std::vector<RigOptions> options;
  for (const Route& route : routes()) options.push_back({choice, precision, route});
  return options;
}

TEST_CASE("too few iterations are a failure, with the true residual", "[ranks][device]") {
  for (const RigOptions& options : on_every_route({.max_iterations = 1})) {
    const SolveReport report = Rig(walled_box(), random_state(walled_box(), 2), options).solve();
    CHECK(report.outcome == Outcome::not_converged);
    CHECK(report.iterations == 1);
    CHECK(report.residual > 1e-3);
    CHECK(report.residual < 1);
  }
}

TEST_CASE("an unattainable tolerance ends at round-off, in no more iterations than auto") {
  const HostState state = random_state(walled_box(), 2);
  const SolveReport report = Rig(walled_box(), state, {{.tolerance = 1e-30}}).solve();
  CHECK(report.outcome == Outcome::round_off);
  CHECK(report.residual < 1e-15);
  CHECK(report.iterations == Rig(walled_box(), state).solve().iterations);
}

TEST_CASE("a loose tolerance is met, and not far exceeded") {
  const SolveReport report = Rig(walled_box(), random_state(walled_box(), 2), {{.tolerance = 1e-6}}).solve();
  CHECK(report.outcome == Outcome::converged);
  CHECK(report.residual <= 1e-6);
  CHECK(report.residual > 1e-8);
}

TEST_CASE("short cycles and FP32 cycles are refined to an FP64 residual", "[ranks][device]") {
  const int restart = GENERATE(1, 3, 30);
  const Precision precision = GENERATE(Precision::full, Precision::single_double_mass);
  for (const RigOptions& options : on_every_route({.tolerance = 1e-14, .restart = restart}, precision)) {
    const SolveReport report = Rig(walled_box(), random_state(walled_box(), 2), options).solve();
    CHECK(report.outcome == Outcome::converged);
    CHECK(report.residual <= 1e-14);
  }
}

TEST_CASE("a NaN on one rank ends the solve at once on all", "[ranks][device]") {
  HostState state = random_state(walled_box(), 2);
  const double nan = std::numeric_limits<double>::quiet_NaN();
  (GENERATE(true, false) ? state.e(1, {8, 2, 3}) : state.particles[0].charge) = nan;
  for (const RigOptions& options : on_every_route({})) {
    const SolveReport report = Rig(walled_box(), state, options).solve();
    CHECK(report.outcome == Outcome::not_converged);
    CHECK(report.iterations == 0);
    CHECK(std::isnan(report.residual));
  }
}

TEST_CASE("a zero or tiny right-hand side solves from an old guess", "[device]") {
  const Problem problem = walled_box();
  const HostState state = random_state(problem, 0);
  Rig ordinary(problem, state);
  ordinary.solve();
  const double scale = GENERATE(0.0, 1e-30, 1e-160, 1e-280);
  CAPTURE(scale);
  const auto scaled = [&](HostField field) {
    for (double& value : field.values) value *= scale;
    return field;
  };
  for (const RigOptions& options : on_every_route({})) {
    Rig rig(problem, {scaled(state.e), scaled(state.b), {}}, options);
    rig.maxwell.carried_arrays()[0]->upload(ordinary.maxwell.carried_arrays()[0]->download());
    CHECK(rig.solve().outcome == Outcome::converged);
    const HostField expected = scaled(ordinary.fields.e_theta.download());
    if (scale == 0) CHECK(rig.fields.e_theta.download().values == expected.values);
    if (scale > 0) CHECK(error_of(rig.fields.e_theta, expected) < 1e-14);
  }
}

TEST_CASE("an operator that is the identity takes one iteration a round") {
  const Problem problem = plasma_box({1, 1, 1});
  Rig rig(problem, random_state(problem, 0));
  rig.maxwell.carried_arrays()[0]->zero();
  const SolveReport report = rig.solve();
  CHECK(report.outcome == Outcome::converged);
  CHECK(report.iterations <= 3);
}

TEST_CASE("the warm start saves iterations while the fields change slowly") {
  Problem problem = walled_box();
  problem.dt = 0.01;
  // With the preconditioner, either solve takes too few iterations to tell them apart.
  Rig rig(problem, random_state(problem, 2), {.solver = {.preconditioner = "none"}});
  rig.step();
  const int warm = rig.solve().iterations;
  rig.maxwell.carried_arrays()[0]->zero();
  CHECK(warm < rig.solve().iterations);
}

TEST_CASE("a solver is judged by the true residual, not by its word") {
  Rig rig(walled_box(), random_state(walled_box(), 2));
  Custom idle([](LinearOperator& /*a*/, const Request& /*request*/, Vector /*x*/) {
    return Progress{5, true};
  });
  const SolveReport report = rig.maxwell.solve(idle, rig.fields, rig.moments);
  CHECK(report.outcome == Outcome::not_converged);
  CHECK(report.iterations == 5);
}

TEST_CASE("a solver of a few lines, from the public interface alone, finds the same field",
          "[ranks][device]") {
  for (const RigOptions& options : on_every_route({})) {
    Rig rig(walled_box(), random_state(walled_box(), 2), options);
    const Context& context = rig.context;
    Custom minimal_residual([&](LinearOperator& a, const Request& request, Vector x) {
      const RealArray storage(context.exec(), Scalar::f64, a.size());
      const Vector product = vector_of(storage);
      a.apply(request.residual, product);
      combine(context, dot(context, product, request.residual) / dot(context, product, product),
              request.residual, 1, x);
      return Progress{1, false};
    });
    rig.solve();
    const HostField expected = rig.fields.e_theta.download();
    CHECK(rig.maxwell.solve(minimal_residual, rig.fields, rig.moments).outcome == Outcome::converged);
    CHECK(error_of(rig.fields.e_theta, expected) < 1e-13);
  }
}

TEST_CASE("without smoothing the assembled matrix is the operator") {
  const Problem problem = GENERATE(walled_box(), plasma_box({3, 1, 2}, Shape::tsc),
                                   plasma_box({3, 2, 4}, Shape::tsc, {{{pmc, pec}, {pec, pec}, {}}}));
  Rig rig(problem, random_state(problem, 2));
  double worst = 1;
  Custom compare([&](LinearOperator& a, const Request& /*request*/, Vector /*x*/) {
    std::vector<double> x(a.size()), y(a.size());
    for (std::size_t i = 0; i < x.size(); ++i) x[i] = std::sin(static_cast<double>(i * i));
    a.apply({x.data(), Scalar::f64, x.size()}, {y.data(), Scalar::f64, y.size()});
    const SparseRows matrix = a.assemble();
    worst = 0;
    for (std::size_t row = 0; row < x.size(); ++row) {
      for (auto n = matrix.starts[row]; n < matrix.starts[row + 1]; ++n)
        y[row] -= matrix.values[n] * x[matrix.columns[n]];
      worst += std::abs(y[row]) / static_cast<double>(x.size());
    }
    return Progress{};
  });
  rig.maxwell.solve(compare, rig.fields, rig.moments);
  CHECK(worst < 1e-15);
}

TEST_CASE("at c dt / dx = 5 the preconditioner leaves under a quarter of the iterations", "[ranks][device]") {
  Problem problem = plasma_box({12, 9, 8}, Shape::cic, {{{}, {pec, pec}, {pmc, pec}}});
  problem.dt = 0.5;
  problem.species[0].charge_to_mass = -16;
  const HostState state = random_state(problem, 4);
  Rig plain(problem, state, {{.preconditioner = "none"}});
  const int iterations = plain.solve().iterations;
  for (const RigOptions& options : on_every_route({})) {
    Rig rig(problem, state, options);
    CHECK(rig.choice.preconditioner == "chebyshev");
    CHECK(4 * rig.solve().iterations < iterations);
    CHECK(error_of(rig.fields.e_theta, plain.fields.e_theta.download()) < 1e-13);
  }
}

TEST_CASE("gmres refuses options that it does not know or would ignore") {
  const auto resolve = [](const SolverChoice& choice) {
    return gmres_entry().resolve(choice, walled_box(), {});
  };
  CHECK_THROWS_WITH(resolve({.preconditioner = "ilu"}), contains("solver.preconditioner"));
  CHECK_THROWS_AS(resolve({.petsc_options = "-ksp_type bcgs"}), BadInput);
  CHECK(resolve({.tolerance = 1e-9}).tolerance == 1e-9);
}

}  // namespace
}  // namespace semipic::test
