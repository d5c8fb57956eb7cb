// PETSc's solvers on the field operator. PETSc works on the host, so a GPU run copies two vectors at each
// application; those copies and the assembly are timed as parts of the solve.
#include <limits>

#include "lib/comm/mpi_session.hpp"
#include "lib/maxwell/refinement.hpp"
#include "strategies/solver/petsc_loader.hpp"
#include "strategies/solver/solvers.hpp"

namespace semipic {
namespace {

class Petsc final : public Solver {
 public:
  Petsc(const Context& context, const SolverChoice& choice)
      : context_(context),
        size_(3 * static_cast<std::size_t>(product(context.layout().nodes))),
        input_(context.exec(), Scalar::f64, size_),
        output_(context.exec(), Scalar::f64, size_),
        residual_(size_),
        correction_(size_) {
    const PetscModule& module = load_petsc();
    start_mpi();
    ksp_ = module.make({choice.petsc_options, choice.restart, context.communicator().size() > 1, size_});
  }

  Progress improve(LinearOperator& a, const Request& request, Vector x) override {
    const auto apply = [&](const double* from, double* to) {
      copy(vector_of(input_).data, from);
      a.apply(vector_of(input_), vector_of(output_));
      copy(to, vector_of(output_).data);
    };
    const auto assemble = [&] {
      const Timers::Scope scope(context_.timers(), "petsc assembly");
      return a.assemble();
    };
    // PETSc gets a unit residual, so that its absolute tolerances play no part.
    combine(context_, 1 / request.residual_norm, request.residual, 0, vector_of(input_));
    copy(residual_.data(), vector_of(input_).data);
    const Progress progress = ksp_->solve({apply, assemble}, request, residual_.data(), correction_.data());
    copy(vector_of(input_).data, correction_.data());
    combine(context_, request.residual_norm, vector_of(input_), 1, x);
    return progress;
  }

 private:
  void copy(void* to, const void* from) const {
    const Timers::Scope scope(context_.timers(), "petsc copy");
    context_.exec().copy(to, from, size_ * sizeof(double));
    context_.exec().synchronize();
  }

  const Context& context_;
  std::size_t size_;
  RealArray input_, output_;
  std::vector<double> residual_, correction_;
  std::unique_ptr<HostKsp> ksp_;
};

SolverChoice resolve_petsc(SolverChoice choice, const Problem& problem, const Variant& variant) {
  if (choice.preconditioner == "auto") choice.preconditioner = "none";
  if (choice.preconditioner != "none") {
    throw BadInput(
        "solver.preconditioner: '" + choice.preconditioner +
        "' does not apply to strategy.solver=petsc; choose one with -pc_type in solver.petsc_options");
  }
  if (3 * product(problem.grid.nodes()) > std::numeric_limits<std::int32_t>::max()) {
    throw Unsupported("solver=petsc counts unknowns in 32 bits, and this grid has more; use solver=gmres");
  }
  check_petsc_options(choice.petsc_options);
  if (!choice.tolerance) choice.tolerance = attainable_tolerance(problem, variant.precision);
  return choice;
}

std::string why_unavailable(const Machine& /*machine*/) {
  try {
    load_petsc();
    return {};
  } catch (const Unsupported& reason) {
    return reason.what();
  }
}

}  // namespace

SolverEntry petsc_entry() {
  SolverEntry entry;
  entry.name = "petsc";
  entry.summary = "any PETSc method and preconditioner, chosen by solver.petsc_options; runs on the host";
  entry.unavailable = why_unavailable;
  entry.resolve = resolve_petsc;
  entry.make = [](const Context& context, const SolverChoice& choice) {
    return std::make_unique<Petsc>(context, choice);
  };
  return entry;
}

}  // namespace semipic
