// Steps the case that its argument names in four ways, and prints a line for each: the way, the
// preconditioner, the iterations, the particles, and the electric and total energy.
#include <cstdio>
#include <variant>

#include "experiments/driver/prepare.hpp"
#include "lib/diagnostics/diagnostic.hpp"
#include "lib/run/simulation.hpp"
#include "lib/setup/load.hpp"
#include "strategies/catalog.hpp"
#include "strategies/solver/solvers.hpp"

using namespace semipic;

/// Minimal-residual steps along the operator's own preconditioner, under an option of its own.
struct Descent final : Solver {
  explicit Descent(const Context& context) : context_(context) {}

  Progress improve(LinearOperator& a, const Request& request, Vector x) override {
    const RealArray first(context_.exec(), Scalar::f64, a.size());
    const RealArray second(context_.exec(), Scalar::f64, a.size());
    const Vector z = vector_of(first), az = vector_of(second);
    combine(context_, 1 / request.residual_norm, request.residual, 0, az);
    a.precondition(az, z);
    a.apply(z, az);
    combine(context_, dot(context_, az, request.residual) / dot(context_, az, az), z, 1, x);
    return {1, false};
  }

  const Context& context_;
};

/// One overload for each kind of request, and no catch-all.
struct Columns4 {
  const Context& context;
  std::size_t operator()(const FieldEnergyRequest& r) const { return count(r); }
  std::size_t operator()(const BulkRequest& r) const { return count(r); }
  std::size_t operator()(const ProjectionRequest& r) const { return count(r); }
  std::size_t operator()(const HistogramRequest& r) const { return count(r); }
  template <class R>
  std::size_t count(const R& request) const {
    return make_diagnostic(context, request)->columns().size();
  }
};

void step(const char* way, const Case& setup, const Plan& plan) {
  Simulation simulation(setup.problem, plan);
  load_state(setup, simulation.context(), simulation.state());
  simulation.start();
  int iterations = 0;
  while (simulation.state().step < setup.steps) {
    const SolveReport report = simulation.step();
    if (report.outcome == SolveReport::Outcome::not_converged) throw std::runtime_error("no convergence");
    iterations += report.iterations;
  }
  const DiagnosticRequest request{"energy", FieldEnergyRequest{}};
  if (std::visit(Columns4{simulation.context()}, request.what) != 6) throw std::runtime_error("columns");
  const Totals totals = simulation.totals();
  std::printf("%s %s %d %zu %.17g %.17g\n", way, plan.choice.solver.preconditioner.c_str(), iterations,
              simulation.download().particles.size(), totals.energy_electric, totals.energy_total());
}

int main(int /*argc*/, char** argv) {
  const Machine machine = probe_machine();
  const Case setup = read_case(argv[1], {"time.steps=10", "grid.cells.0=9"});
  step("prepared", setup, prepare(setup, catalog(), machine, 1).plan);

  Registry by_hand{catalog().sorts, catalog().deposits, {gmres_entry()}};
  step("by_hand", setup, resolve(setup.choice, setup.problem, {2}, by_hand, machine));

  SolverEntry descent{{"descent", "one preconditioned step at a time"}};
  descent.make = [](const Context& context, const SolverChoice&) {
    return std::make_unique<Descent>(context);
  };
  Registry extended = catalog();
  extended.solvers.push_back(descent);
  Choice choice = setup.choice;
  choice.strategy.solver = "descent";
  step("own_solver", setup, resolve(choice, setup.problem, {2}, extended, machine));
  choice.solver.preconditioner = "mine";
  step("own_option", setup, resolve(choice, setup.problem, {2}, extended, machine));
}
