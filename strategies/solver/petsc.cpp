// PETSc's solvers on the field operator. PETSc works on the host, so a GPU run copies two vectors at each
// application; those copies and the assembly are timed as parts of the solve.
#include <algorithm>
#include <limits>

#include "lib/comm/mpi_session.hpp"
#include "lib/core/box.hpp"
#include "lib/maxwell/refinement.hpp"
#include "strategies/solver/petsc_loader.hpp"
#include "strategies/solver/solvers.hpp"

namespace semipic {
namespace {

std::vector<double> coordinates_of(const Context& context) {
  std::vector<double> coordinates;
  const Real3 dx = context.problem().grid.spacing();
  for_each_point_by_row(context.layout().nodes, [&](Int3 node) {
    for (int axis = 0; axis < 3; ++axis)
      coordinates.push_back((node[axis] + context.layout().first[axis]) * dx[axis]);
  });
  return coordinates;
}

/// Renumbers each rank's unknowns from component by component to node by node.
SparseRows by_nodes(const SparseRows& rows, const Communicator& communicator) {
  const std::int64_t size = std::ssize(rows.starts) - 1;
  const std::vector<std::uint64_t> starts = communicator.starts(size);
  const auto renumbered = [&](std::uint64_t unknown) {
    const auto end = std::ranges::upper_bound(starts, unknown);
    const std::uint64_t first = end[-1], nodes = (*end - first) / 3;
    return static_cast<std::int64_t>(first + (unknown - first) % nodes * 3 + (unknown - first) / nodes);
  };
  SparseRows result{{0}, {}, {}};
  result.columns.reserve(rows.columns.size());
  result.values.reserve(rows.values.size());
  std::vector<std::pair<std::int64_t, double>> entries;
  for (std::int64_t i = 0; i < size; ++i) {
    const std::int64_t row = i % 3 * (size / 3) + i / 3;
    entries.clear();
    for (auto n = rows.starts[row]; n < rows.starts[row + 1]; ++n)
      entries.emplace_back(renumbered(rows.columns[n]), rows.values[n]);
    std::ranges::sort(entries);
    for (const auto& [column, value] : entries) {
      result.columns.push_back(column);
      result.values.push_back(value);
    }
    result.starts.push_back(std::ssize(result.columns));
  }
  return result;
}

class Petsc final : public Solver {
 public:
  Petsc(const Context& context, const SolverChoice& choice)
      : context_(context),
        size_(3 * static_cast<std::size_t>(product(context.layout().nodes))),
        narrow_(choice.inner_precision == "single" || choice.inner_precision == "half"),
        wide_(context.exec(), Scalar::f64, size_),
        input_(context.exec(), narrow_ ? Scalar::f32 : Scalar::f64, size_),
        output_(context.exec(), input_.scalar(), size_),
        staged_(size_),
        residual_(size_),
        correction_(size_) {
    const PetscModule& module = load_petsc();
    start_mpi();
    ksp_ = module.make({choice.petsc_options, choice.restart, context.communicator().size() > 1, size_,
                        coordinates_of(context), choice.preconditioner != "none"});
  }

  Progress improve(LinearOperator& a, const Request& request, Vector x) override {
    const Vector input = vector_of(input_), output = vector_of(output_), wide = vector_of(wide_);
    const auto through = [&](void (LinearOperator::*map)(Vector, Vector, const int*)) {
      return [&, map](const double* from, double* to) {
        upload(from, input);
        (a.*map)(input, output, nullptr);
        download(output, to);
      };
    };
    const auto assemble = [&] {
      const Timers::Scope scope(context_.timers(), "petsc assembly");
      return by_nodes(a.assemble(), context_.communicator());
    };
    const auto as_set_up = [&](const std::function<void()>& work) {
      const Timers::Scope scope(context_.timers(), solve_set_up);
      work();
    };
    // PETSc gets a unit residual, so that its absolute tolerances play no part.
    combine(context_, 1 / request.residual_norm, request.residual, 0, wide);
    download(wide, residual_.data());
    const Progress progress = ksp_->solve(
        {through(&LinearOperator::apply), assemble, through(&LinearOperator::precondition), as_set_up},
        request, residual_.data(), correction_.data());
    upload(correction_.data(), wide);
    combine(context_, request.residual_norm, wide, 1, x);
    return progress;
  }

 private:
  std::size_t place(std::size_t i) const { return i % 3 * (size_ / 3) + i / 3; }

  void upload(const double* from, Vector to) {
    const Timers::Scope scope(context_.timers(), "petsc copy");
    for (std::size_t i = 0; i < size_; ++i) staged_[place(i)] = from[i];
    context_.exec().copy(to.scalar == Scalar::f64 ? to.data : wide_.bytes().data(), staged_.data(),
                         size_ * sizeof(double));
    if (to.scalar != Scalar::f64) combine(context_, 1, vector_of(wide_), 0, to);
  }

  void download(Vector from, double* to) {
    const Timers::Scope scope(context_.timers(), "petsc copy");
    if (from.scalar != Scalar::f64) combine(context_, 1, from, 0, vector_of(wide_));
    context_.exec().download(staged_.data(), from.scalar == Scalar::f64 ? from.data : wide_.bytes().data(),
                             size_ * sizeof(double));
    for (std::size_t i = 0; i < size_; ++i) to[i] = staged_[place(i)];
  }

  const Context& context_;
  std::size_t size_;
  bool narrow_;
  RealArray wide_, input_, output_;
  std::vector<double> staged_, residual_, correction_;
  std::unique_ptr<HostKsp> ksp_;
};

SolverChoice resolve_petsc(SolverChoice choice, const Problem& problem, const Variant& variant) {
  if (choice.preconditioner == "auto") choice.preconditioner = "none";
  if (choice.preconditioner != "none" && choice.petsc_options.find("-pc_type") != std::string::npos) {
    throw BadInput("solver.preconditioner: '" + choice.preconditioner +
                   "' and -pc_type in solver.petsc_options both name a preconditioner; leave one out");
  }
  if (3 * product(problem.grid.nodes()) > std::numeric_limits<std::int32_t>::max()) {
    throw Unsupported("solver=petsc counts unknowns in 32 bits, and this grid has more; use solver=gmres");
  }
  check_petsc_options(choice.petsc_options);
  if (!choice.tolerance) choice.tolerance = attainable_tolerance(problem, variant.precision);
  return choice;
}

/// On the CPU, PETSc shares the memory of the run. This counts the loaded library, a Krylov basis, and the
/// assembled matrix with one factor; a multigrid hierarchy takes more.
std::uint64_t petsc_bytes(const Problem& problem, const Layout& layout, const Variant& variant,
                          const SolverChoice& choice) {
  constexpr double library_bytes = 50e6, other_vectors = 10, bytes_per_entry = 60;
  const double unknowns = 3 * static_cast<double>(product(layout.nodes));
  if (is_gpu(variant.backend)) return static_cast<std::uint64_t>(3 * sizeof(double) * unknowns);
  const std::string& options = choice.petsc_options;
  const bool assembles =
      options.find("-pc_type") != std::string::npos && options.find("-pc_type none") == std::string::npos;
  double entries = assembles ? 3 : 0;
  for (int axis = 0; axis < 3; ++axis)
    entries *= std::min(problem.grid.nodes()[axis], 2 * reach_of(problem.shape) + 1);
  return static_cast<std::uint64_t>(
      library_bytes +
      unknowns * ((choice.restart + other_vectors) * sizeof(double) + entries * bytes_per_entry));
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
  entry.takes_preconditioners = entry.takes_inner_precision = entry.is_library = true;
  entry.resolve = resolve_petsc;
  entry.bytes = petsc_bytes;
  entry.make = [](const Context& context, const SolverChoice& choice) {
    return std::make_unique<Petsc>(context, choice);
  };
  return entry;
}

}  // namespace semipic
