// The rounds of a solve: narrow iterations, what takes over when they fail, and the exact energy.
#include "strategies/preconditioner/preconditioners.hpp"
#include "tests/maxwell/rig.hpp"
#include "tests/support/catch.hpp"

namespace semipic::test {
namespace {

using enum Boundary;
using Outcome = SolveReport::Outcome;

Problem walled_box() {
  Problem problem = plasma_box({9, 6, 4}, Shape::cic, {{{}, {pec, pmc}, {}}});
  problem.smoothing.passes = 2;
  return problem;
}

TEST_CASE("every method and inner precision ends at the same FP64 field", "[ranks][device]") {
  const HostState state = random_state(walled_box(), 2);
  Rig plain(walled_box(), state, {{.preconditioner = "none"}});
  plain.solve();
  const std::array preconditioners{no_preconditioner_entry(), fourier_entry(), lines_entry(), tiles_entry()};
  const std::string inner = GENERATE("double", "single", "half");
  for (const SolverEntry& solver : {gmres_entry(), bicgstab_entry()}) {
    for (const PreconditionerEntry& preconditioner : preconditioners) {
      CAPTURE(inner, solver.name, preconditioner.name);
      Rig rig(walled_box(), state,
              {{.preconditioner = "none", .inner_precision = inner},
               Precision::full,
               routes().front(),
               solver,
               preconditioner});
      const SolveReport report = rig.solve();
      CHECK(report.outcome == Outcome::converged);
      CHECK(error_of(rig.fields.e_theta, plain.fields.e_theta.download()) < 1e-14);
      if (inner != "double") CHECK(report.rounds >= (inner == "half" ? 4 : 3));
    }
  }
}

struct OnlyWhole final : Solver {
  explicit OnlyWhole(Solver& method) : whole(method) {}
  Progress improve(LinearOperator& /*a*/, const Request& /*request*/, Vector /*x*/) override { return {}; }
  bool queue_whole(const detail::SmallSystem& a, const WholeRequest& request, Vector x,
                   WholeProgress* progress) override {
    return whole.queue_whole(a, request, x, progress);
  }

  Solver& whole;
};

TEST_CASE("one block of a GPU solves a small system without help", "[.][gpu]") {
  using Box = std::pair<Int3, Shape>;
  const auto [cells, shape] = GENERATE(Box{{131, 1, 1}, Shape::cic}, Box{{160, 1, 1}, Shape::cic},
                                       Box{{1, 9, 8}, Shape::tsc}, Box{{5, 4, 3}, Shape::cic});
  const Boundary wall = GENERATE(periodic, pec);
  Problem problem = plasma_box(cells, shape, {{{}, {}, {wall, wall}}});
  problem.smoothing.passes = GENERATE(0, 3);
  const HostState state = random_state(problem, 4);
  const SolverChoice plain{.preconditioner = "none", .inner_precision = "double"};
  Rig host(problem, state, {plain});
  host.solve();
  Rig rig(problem, state, {plain, Precision::full, {gpu_or_skip(), {}}, bicgstab_entry()});
  OnlyWhole solver(*rig.solver);
  CHECK(rig.maxwell.solve(solver, rig.fields, rig.moments).outcome == Outcome::converged);
  CHECK(error_of(rig.fields.e_theta, host.fields.e_theta.download()) < 1e-14);
}

/// Turns each pair of unknowns by a right angle. No vector has any part along its own image, which BiCGStab
/// divides by.
struct QuarterTurn final : LinearOperator {
  std::size_t size() const override { return 6; }
  Scalar scalar() const override { return Scalar::f64; }
  void apply(Vector x, Vector y, const int* /*skip*/) override {
    for (std::size_t i = 0; i < size(); ++i)
      y.as<double>()[i] = (i % 2 == 0 ? 1 : -1) * x.as<double>()[i ^ 1];
  }
  void precondition(Vector /*r*/, Vector /*z*/, const int* /*skip*/) override { FAIL("none was chosen"); }
  SparseRows assemble() override { return {}; }
};

TEST_CASE("a breakdown of BiCGStab spoils nothing, and GMRES can take over until the next solve") {
  Rig rig(walled_box(), random_state(walled_box(), 0),
          {.solver = {.preconditioner = "none"}, .entry = bicgstab_entry()});
  QuarterTurn a;
  std::vector<double> x(6);
  const auto improve = [&](int round) {
    std::vector<double> residual{1, 0, 0, 0, 0, 0};
    return rig.solver->improve(a, {{residual.data(), Scalar::f64, 6}, 1, 1e-3, 10, round},
                               {x.data(), Scalar::f64, 6});
  };
  CHECK(improve(0).broke_down);
  CHECK(x == std::vector<double>(6));
  REQUIRE(rig.solver->switch_method());
  CHECK(improve(1).reached);
  CHECK(std::abs(x[1] - 1) < 1e-6);
  CHECK(improve(0).broke_down);
}

struct Fragile final : Solver {
  explicit Fragile(Solver& method) : safer(method) {}
  Progress improve(LinearOperator& a, const Request& request, Vector x) override {
    return switched ? safer.improve(a, request, x) : Progress{.iterations = 1, .broke_down = true};
  }
  bool switch_method() override { return switched = true; }

  Solver& safer;
  bool switched = false;
};

TEST_CASE("another method takes over only where auto chose the first") {
  const bool automatic = GENERATE(false, true);
  Rig rig(walled_box(), random_state(walled_box(), 2), {{.may_switch = automatic}});
  Fragile fragile(*rig.solver);
  const SolveReport report = rig.maxwell.solve(fragile, rig.fields, rig.moments);
  CHECK(report.switched_solver == automatic);
  CHECK(report.outcome == (automatic ? Outcome::converged : Outcome::not_converged));
  CHECK(report.trouble == (automatic ? SolveReport::Trouble::none : SolveReport::Trouble::broke_down));
}

TEST_CASE("FP64 takes over from stalled FP32 only where auto chose that") {
  const bool automatic = GENERATE(false, true);
  Rig rig(walled_box(), random_state(walled_box(), 2),
          {{.inner_precision = "single", .may_widen = automatic}});
  Custom only_wide([&](LinearOperator& a, const Request& request, Vector x) {
    return a.scalar() == Scalar::f64 ? rig.solver->improve(a, request, x) : Progress{1, true};
  });
  const SolveReport report = rig.maxwell.solve(only_wide, rig.fields, rig.moments);
  CHECK(report.widened == automatic);
  CHECK(report.outcome == (automatic ? Outcome::converged : Outcome::not_converged));
  CHECK(rig.maxwell.field_operator().scalar() == Scalar::f32);
}

TEST_CASE("exact_energy keeps the energy of light at a loose tolerance", "[ranks][device]") {
  const auto drift = [](bool exact) {
    Rig rig(walled_box(), random_state(walled_box(), 0),
            {.solver = {.tolerance = 1e-3, .preconditioner = "none", .exact_energy = exact},
             .route = routes().front()});
    const double before = rig.energy();
    for (int step = 0; step < 5; ++step) {
      const SolveReport report = rig.step();
      CHECK(report.residual <= 1e-3);
      CHECK((report.energy_factor != 1) == exact);
    }
    return std::abs(rig.energy() / before - 1);
  };
  CHECK(drift(false) > 1e-8);
  CHECK(drift(true) < 2e-15);
}

TEST_CASE("the operator follows a plasma that spreads into empty rows", "[device]") {
  Problem problem = plasma_box({10, 24, 9});
  problem.smoothing.passes = GENERATE(0, 1);
  const HostState full = random_state(problem, 1);
  const auto up_to = [&](int row) {
    HostState part = full;
    std::erase_if(part.particles, [&](const ParticleRecord& p) { return p.cell.y < 9 || p.cell.y >= row; });
    return part;
  };
  const RigOptions options{.solver = {.inner_precision = "single"}, .route = routes().front()};
  Rig rig(problem, up_to(10), options);
  for (const int row : {10, 11, 17, 24, 12}) {
    CAPTURE(row);
    rig.deposit(up_to(row));
    rig.solve();
    // With a ghost exchange, nothing is left out.
    Rig whole(problem, up_to(row), {.route = {Backend::cpu, {.transport = "mpi", .self_exchange = true}}});
    whole.solve();
    CHECK(error_of(rig.fields.e_theta, whole.fields.e_theta.download()) < 1e-14);
  }
}

}  // namespace
}  // namespace semipic::test
