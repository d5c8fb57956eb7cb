// The PETSc plug-in: a KSP on a shell matrix, with an assembled one for the preconditioner.
#include "strategies/solver/petsc_module.hpp"

#include <algorithm>
#include <cctype>
#include <exception>
#include <sstream>

#include "strategies/solver/petsc_support.hpp"

namespace semipic::petsc {
namespace {

/// PETSc's residual is a recurrence, which parts from the true one near here; another round follows.
constexpr double deepest_round = 1e-13;

void fill(Mat matrix, const SparseRows& rows) {
  if (rows.starts.back() > PETSC_MAX_INT) {
    throw Unsupported(
        "the assembled operator overflows PETSc's indices on one rank; use more ranks or -pc_type none");
  }
  const std::vector<PetscInt> starts(rows.starts.begin(), rows.starts.end());
  const std::vector<PetscInt> columns(rows.columns.begin(), rows.columns.end());
  PetscBool assembled = PETSC_FALSE;
  check(MatAssembled(matrix, &assembled));
  if (assembled == PETSC_FALSE) {  // the matrix heeds the call that is meant for its type
    check(MatSeqAIJSetPreallocationCSR(matrix, starts.data(), columns.data(), rows.values.data()));
    check(MatMPIAIJSetPreallocationCSR(matrix, starts.data(), columns.data(), rows.values.data()));
    return;
  }
  PetscInt row = 0;
  check(MatGetOwnershipRange(matrix, &row, nullptr));
  for (std::size_t i = 0; i + 1 < starts.size(); ++i, ++row) {
    check(MatSetValues(matrix, 1, &row, starts[i + 1] - starts[i], &columns[starts[i]],
                       &rows.values[starts[i]], INSERT_VALUES));
  }
  check(MatAssemblyBegin(matrix, MAT_FINAL_ASSEMBLY));
  check(MatAssemblyEnd(matrix, MAT_FINAL_ASSEMBLY));
}

/// Unshifted, ILU meets negative pivots in a stiff curl-curl operator, and the iteration stalls.
void shift_incomplete_factors(PC pc) {
  if (has_type(pc, PCILU)) return check(PCFactorSetShiftType(pc, MAT_SHIFT_POSITIVE_DEFINITE));
  if (!has_type(pc, PCBJACOBI) && !has_type(pc, PCASM)) return;
  std::array<char, 64> block_type{};
  PetscBool named = PETSC_FALSE;
  check(
      PetscOptionsGetString(nullptr, nullptr, "-sub_pc_type", block_type.data(), block_type.size(), &named));
  if (named == PETSC_FALSE || std::string(block_type.data()) == PCILU) {
    check(PetscOptionsSetValue(nullptr, "-sub_pc_factor_shift_type", "positive_definite"));
  }
}

class Ksp final : public HostKsp {
 public:
  explicit Ksp(const KspSettings& settings)
      : communicator_(settings.many_ranks ? PETSC_COMM_WORLD : PETSC_COMM_SELF),
        size_(static_cast<PetscInt>(settings.size)) {
    check(PetscOptionsCreate(options_.out()));
    check(PetscOptionsInsertString(options_, settings.options.c_str()));
    const OptionsInForce scope(options_);
    configure(settings);
    make_matrices();
  }

  Progress solve(const HostOperator& a, const Request& request, const double* residual, double* d) override {
    const OptionsInForce scope(options_);
    a_ = &a;
    if (assembled_ != nullptr && request.round == 0) fill(assembled_, a.assemble());
    check(KSPSetTolerances(ksp_, std::max(request.reduction, deepest_), PETSC_DEFAULT, PETSC_DEFAULT,
                           std::min<PetscInt>(request.max_iterations, most_iterations_)));
    Handle<Vec, VecDestroy> b;
    Handle<Vec, VecDestroy> x;
    std::fill_n(d, size_, 0.0);
    check(view_as_vector(residual, b.out()));
    check(view_as_vector(d, x.out()));
    const PetscErrorCode status = KSPSolve(ksp_, b, x);
    if (thrown_) std::rethrow_exception(thrown_);
    check(status);
    return progress(request);
  }

  /// Sets up the preconditioner for a matrix, which reads all options, and lists those left over.
  std::string unused_options(const std::function<SparseRows(PetscInt first_row)>& rows_from) {
    const OptionsInForce scope(options_);
    PetscInt first_row = 0;
    check(MatGetOwnershipRange(shell_, &first_row, nullptr));
    if (assembled_ != nullptr) {
      fill(assembled_, rows_from(first_row));
      check(KSPSetOperators(ksp_, assembled_, assembled_));
    }
    check(KSPSetUp(ksp_));
    check(KSPSetUpOnBlocks(ksp_));
    return names_left(options_);
  }

 private:
  void configure(const KspSettings& settings) {
    PC pc = nullptr;
    check(KSPCreate(communicator_, ksp_.out()));
    check(KSPSetType(ksp_, KSPGMRES));
    check(KSPGetPC(ksp_, &pc));
    check(PCSetType(pc, PCNONE));
    check(KSPSetTolerances(ksp_, deepest_round, PETSC_DEFAULT, PETSC_DEFAULT, PETSC_MAX_INT));
    check(KSPSetFromOptions(ksp_));
    check(KSPGetTolerances(ksp_, &deepest_, nullptr, nullptr, &most_iterations_));

    // Our defaults, which methods of other families ignore. Asking PETSc for an option would mark it as used.
    const auto given = [&](const char* name) { return settings.options.find(name) != std::string::npos; };
    if (!given("-ksp_gmres_restart")) check(KSPGMRESSetRestart(ksp_, settings.restart));
    if (!given("-ksp_gmres_cgs_refinement_type"))
      check(KSPGMRESSetCGSRefinementType(ksp_, KSP_GMRES_CGS_REFINE_IFNEEDED));
    const bool either_side = has_type(ksp_, KSPGMRES) || has_type(ksp_, KSPLGMRES) || has_type(ksp_, KSPBCGS);
    if (either_side && !given("-ksp_pc_side") && !given("-ksp_norm_type"))
      check(KSPSetPCSide(ksp_, PC_RIGHT));
    if (!given("pc_factor_shift_type")) shift_incomplete_factors(pc);
  }

  void make_matrices() {
    check(MatCreateShell(communicator_, size_, size_, PETSC_DETERMINE, PETSC_DETERMINE, this, shell_.out()));
    check(MatShellSetOperation(shell_, MATOP_MULT, reinterpret_cast<void (*)()>(multiply)));
    PC pc = nullptr;
    check(KSPGetPC(ksp_, &pc));
    if (has_type(pc, PCNONE)) return check(KSPSetOperators(ksp_, shell_, shell_));
    check(MatCreate(communicator_, assembled_.out()));
    check(MatSetSizes(assembled_, size_, size_, PETSC_DETERMINE, PETSC_DETERMINE));
    check(MatSetType(assembled_, MATAIJ));
    check(KSPSetOperators(ksp_, shell_, assembled_));
  }

  /// An exception must not unwind through PETSc, so it waits in `thrown_`.
  static PetscErrorCode multiply(Mat shell, Vec x, Vec y) {
    Ksp* self = nullptr;
    const double* from = nullptr;
    double* to = nullptr;
    PetscCall(MatShellGetContext(shell, &self));
    PetscCall(VecGetArrayRead(x, &from));
    PetscCall(VecGetArrayWrite(y, &to));
    try {
      self->a_->apply(from, to);
    } catch (...) {
      self->thrown_ = std::current_exception();
    }
    PetscCall(VecRestoreArrayWrite(y, &to));
    PetscCall(VecRestoreArrayRead(x, &from));
    return self->thrown_ ? PETSC_ERR_LIB : 0;
  }

  PetscErrorCode view_as_vector(const double* values, Vec* vector) const {
    if (communicator_ == PETSC_COMM_SELF)
      return VecCreateSeqWithArray(communicator_, 1, size_, values, vector);
    PetscInt global_size = 0;
    PetscCall(MatGetSize(shell_, &global_size, nullptr));
    return VecCreateMPIWithArray(communicator_, 1, size_, global_size, values, vector);
  }

  Progress progress(const Request& request) const {
    KSPConvergedReason reason{};
    PetscInt iterations = 0;
    check(KSPGetConvergedReason(ksp_, &reason));
    check(KSPGetIterationNumber(ksp_, &iterations));
    if (reason == KSP_DIVERGED_PC_FAILED)
      throw Failure("PETSc's preconditioner failed on this operator; choose another -pc_type");
    return {static_cast<int>(iterations), reason == KSP_CONVERGED_RTOL && request.reduction >= deepest_};
  }

  MPI_Comm communicator_;
  PetscInt size_;
  Handle<PetscOptions, PetscOptionsDestroy> options_;
  Handle<Mat, MatDestroy> shell_, assembled_;
  Handle<KSP, KSPDestroy> ksp_;
  PetscReal deepest_ = 0;         ///< -ksp_rtol, which limits one round
  PetscInt most_iterations_ = 0;  ///< -ksp_max_it, likewise
  const HostOperator* a_ = nullptr;
  std::exception_ptr thrown_;
};

/// A chain on each rank, long enough for several multigrid levels.
constexpr PetscInt model_size = 3000;

SparseRows model_rows(PetscInt first) {
  SparseRows rows{{0}, {}, {}};
  for (PetscInt row = 0; row < model_size; ++row) {
    for (PetscInt column = std::max<PetscInt>(row - 1, 0); column < std::min(row + 2, model_size); ++column) {
      rows.columns.push_back(first + column);
      rows.values.push_back(column == row ? 3 : -1);
    }
    rows.starts.push_back(std::ssize(rows.columns));
  }
  return rows;
}

/// PETSc drops such a word in silence.
void refuse_stray_words(const std::string& options) {
  std::istringstream words(options);
  bool after_name = false;
  for (std::string word; words >> word;) {
    const bool is_name =
        word.size() > 1 && word[0] == '-' && std::isalpha(static_cast<unsigned char>(word[1])) != 0;
    if (!is_name && !after_name)
      throw Failure("'" + word + "' is neither an option, which begins with '-', nor its value");
    after_name = is_name;
  }
}

void try_options(KspSettings settings) {
  settings.size = model_size;
  try {
    refuse_stray_words(settings.options);
    const std::string unused = Ksp(settings).unused_options(model_rows);
    if (!unused.empty())
      throw Failure("PETSc has no use for" + unused + ": misspelt, or meant for another method");
  } catch (const Failure& failure) {
    throw BadInput(std::string("solver.petsc_options: ") + failure.what());
  }
}

class Module final : public PetscModule {
 public:
  std::unique_ptr<HostKsp> make(const KspSettings& settings) const override {
    start(settings.many_ranks);
    try_options(settings);
    return std::make_unique<Ksp>(settings);
  }
  bool mpi_started() const override {
    int started = 0;
    MPI_Initialized(&started);
    return started != 0;
  }
  void end_mpi() const override { MPI_Finalize(); }
};

}  // namespace
}  // namespace semipic::petsc

const semipic::PetscModule* semipic::semipic_petsc_module() {
  static const petsc::Module module;
  return &module;
}
