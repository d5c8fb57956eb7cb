// PETSc's solvers against the native one. They are hidden tests, which CMake runs where the plug-in is built.
#include "lib/core/error.hpp"
#include "tests/maxwell/rig.hpp"
#include "tests/support/catch.hpp"

namespace semipic::test {
namespace {

using enum Boundary;
using Outcome = SolveReport::Outcome;

Problem walled_box() { return plasma_box({7, 6, 5}, Shape::cic, {{{}, {pec, pmc}, {}}}); }

RigOptions with_petsc(const std::string& options) {
  world();  // MPI belongs to this session, which ends it
  return {.solver = {.petsc_options = options}, .entry = petsc_entry()};
}

TEST_CASE("PETSc's methods find the native solver's fields", "[.][petsc]") {
  const std::string options =
      GENERATE("", "-pc_type jacobi", "-pc_type bjacobi -sub_pc_type ilu", "-ksp_type bcgs",
               "-ksp_type fgmres -pc_type gamg -mg_levels_ksp_max_it 2", "-ksp_rtol 1e-3",
               "-pc_type pbjacobi", "-ksp_type fgmres -pc_type fieldsplit");
  Problem problem = walled_box();
  problem.smoothing.passes = GENERATE(0, 2);
  CAPTURE(options, problem.smoothing.passes);
  const HostState state = random_state(problem, 2);
  Rig native(problem, state);
  native.step();
  native.step();
  for (const Route& route : routes()) {
    RigOptions rig_options = with_petsc(options);
    rig_options.route = route;
    Rig rig(problem, state, rig_options);
    CHECK(rig.step().outcome == Outcome::converged);
    CHECK(rig.step().residual <= *native.choice.tolerance);
    CHECK(error_of(rig.fields.e, native.fields.e.download()) < 1e-13);
  }
}

TEST_CASE("block Jacobi with ILU survives a stiff operator", "[.][petsc]") {
  Problem problem = plasma_box({8, 8, 8});
  problem.dt = 0.5;
  problem.species[0].charge_to_mass = -1;
  CHECK(Rig(problem, random_state(problem, 1), with_petsc("-pc_type bjacobi")).solve().outcome ==
        Outcome::converged);
}

TEST_CASE("the assembled operator is exact across ranks, so a direct solver needs no iterating",
          "[.][petsc]") {
  Problem problem = walled_box();
  problem.shape = GENERATE(Shape::cic, Shape::tsc);
  RigOptions options = with_petsc("-ksp_type preonly -pc_type redundant -redundant_pc_type lu");
  options.solver.tolerance = 1e-13;
  const SolveReport report = Rig(problem, random_state(problem, 2), options).solve();
  CHECK(report.outcome == Outcome::converged);
  CHECK(report.iterations == 1);
}

TEST_CASE("PETSc answers to the iteration limit, and refines FP32 fields", "[.][petsc]") {
  RigOptions options = with_petsc("");
  options.precision = Precision::single;
  options.solver.tolerance = 1e-14;
  CHECK(Rig(walled_box(), random_state(walled_box(), 2), options).solve().outcome == Outcome::converged);
  options.solver.max_iterations = 2;
  const SolveReport report = Rig(walled_box(), random_state(walled_box(), 2), options).solve();
  CHECK(report.outcome == Outcome::not_converged);
  CHECK(report.iterations == 2);
}

TEST_CASE("options that PETSc would refuse or ignore are bad input", "[.][petsc]") {
  const auto [options, culprit] =
      GENERATE(table<std::string, std::string>({{"-ksp_tpye bcgs", "-ksp_tpye"},
                                                {"-ksp_type gmress", "gmress"},
                                                {"pc_type jacobi", "'pc_type'"},
                                                {"-ksp_type bcgs -ksp_gmres_restart 5", "-ksp_gmres_restart"},
                                                {"-pc_type bjacobi -sub_pc_typ ilu", "-sub_pc_typ"}}));
  const HostState state = random_state(walled_box(), 0);
  std::string message;
  try {
    const Rig rig(walled_box(), state, with_petsc(options));
  } catch (const BadInput& error) {
    message = error.what();
  }
  CHECK_THAT(message, contains("solver.petsc_options") && contains(culprit));
}

}  // namespace
}  // namespace semipic::test
