// The PETSc plug-in: a KSP on a shell matrix, with an assembled one for the preconditioner.
#include "strategies/solver/petsc_module.hpp"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <exception>
#include <sstream>
#include <utility>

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
        size_(static_cast<PetscInt>(settings.size)),
        coordinates_(settings.coordinates) {
    check(PetscOptionsCreate(options_.out()));
    check(PetscOptionsInsertString(options_, settings.options.c_str()));
    const OptionsInForce scope(options_);
    configure(settings);
    make_matrices();
    check(PetscOptionsHasName(nullptr, nullptr, "-log_view", &logging_));
    if (logging_ == PETSC_TRUE) check(PetscLogDefaultBegin());
  }
  Ksp(const Ksp&) = delete;
  Ksp& operator=(const Ksp&) = delete;
  /// The log is collective, so a rank that is failing writes none.
  ~Ksp() override {
    if (logging_ == PETSC_FALSE || a_ == nullptr || std::uncaught_exceptions() > 0) return;
    PetscOptionsPush(options_);
    PetscLogViewFromOptions();
    PetscOptionsPop();
  }

  Progress solve(const HostOperator& a, const Request& request, const double* residual, double* d) override {
    const OptionsInForce scope(options_);
    a_ = &a;
    request_ = &request;
    PetscBool reusing = PETSC_FALSE;
    check(KSPGetReusePreconditioner(ksp_, &reusing));
    if (assembled_ != nullptr && request.round == 0 && (!prepared_ || reusing == PETSC_FALSE))
      a.as_set_up([&] { prepare(a.assemble()); });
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
      check(KSPSetOperators(ksp_, assembled_, assembled_));
      prepare(rows_from(first_row));
    }
    check(KSPSetUp(ksp_));
    check(KSPSetUpOnBlocks(ksp_));
    return names_left(options_);
  }

  bool assembles() const { return assembled_ != nullptr; }

 private:
  void prepare(const SparseRows& rows) {
    fill(assembled_, rows);
    PC pc = nullptr;
    check(KSPGetPC(ksp_, &pc));
    // A field split would hand each part the coordinates of the whole.
    if (!std::exchange(prepared_, true) && !coordinates_.empty() && !has_type(pc, PCFIELDSPLIT))
      check(PCSetCoordinates(pc, 3, size_ / 3, coordinates_.data()));
    check(KSPSetUp(ksp_));
    check(KSPSetUpOnBlocks(ksp_));
  }

  PetscInt block_size() const { return coordinates_.empty() ? 1 : 3; }

  void configure(const KspSettings& settings) {
    PC pc = nullptr;
    check(KSPCreate(communicator_, ksp_.out()));
    // Our preconditioners are linear only to their own rounding.
    check(KSPSetType(ksp_, settings.preconditioned ? KSPFGMRES : KSPGMRES));
    check(KSPGetPC(ksp_, &pc));
    check(PCSetType(pc, PCNONE));
    check(KSPSetTolerances(ksp_, deepest_round, PETSC_DEFAULT, PETSC_DEFAULT, PETSC_MAX_INT));
    check(KSPSetFromOptions(ksp_));
    check(KSPGetTolerances(ksp_, &deepest_, nullptr, nullptr, &most_iterations_));
    check(KSPMonitorSet(ksp_, observe, this, nullptr));
    if (settings.preconditioned) {
      if (!has_type(pc, PCNONE))
        throw Failure("-pc_type and solver.preconditioner both name a preconditioner; leave one out");
      check(PCSetType(pc, PCSHELL));
      check(PCShellSetContext(pc, this));
      check(PCShellSetApply(pc, precondition));
    }

    // Our defaults, which methods of other families ignore. Asking PETSc for an option would mark it as used.
    const auto given = [&](const char* name) { return settings.options.find(name) != std::string::npos; };
    if (!given("-ksp_gmres_restart")) check(KSPGMRESSetRestart(ksp_, settings.restart));
    if (!given("_cgs_refinement_type")) {
#if PETSC_VERSION_GE(3, 26, 0)
      check(KSPOrthogonalizationSetCGSRefinementType(ksp_, KSP_ORTHOGONALIZATION_CGS_REFINE_IFNEEDED));
#else
      check(KSPGMRESSetCGSRefinementType(ksp_, KSP_GMRES_CGS_REFINE_IFNEEDED));
#endif
    }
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
    check(MatSetBlockSize(shell_, block_size()));
    if (has_type(pc, PCNONE) || has_type(pc, PCSHELL)) return check(KSPSetOperators(ksp_, shell_, shell_));
    check(MatCreate(communicator_, assembled_.out()));
    check(MatSetSizes(assembled_, size_, size_, PETSC_DETERMINE, PETSC_DETERMINE));
    check(MatSetBlockSize(assembled_, block_size()));
    check(MatSetType(assembled_, MATAIJ));
    check(KSPSetOperators(ksp_, shell_, assembled_));
  }

  static PetscErrorCode multiply(Mat shell, Vec x, Vec y) {
    Ksp* self = nullptr;
    PetscCall(MatShellGetContext(shell, &self));
    return self->call(self->a_->apply, x, y);
  }

  static PetscErrorCode precondition(PC shell, Vec r, Vec z) {
    Ksp* self = nullptr;
    PetscCall(PCShellGetContext(shell, &self));
    return self->call(self->a_->precondition, r, z);
  }

  static PetscErrorCode observe(KSP /*ksp*/, PetscInt iteration, PetscReal norm, void* context) {
    auto* self = static_cast<Ksp*>(context);
    if (iteration == 0) self->first_norm_ = norm;
    if (iteration > 0 && self->request_->observe)
      self->request_->observe(static_cast<int>(iteration), -1, norm / self->first_norm_);
    return 0;
  }

  /// An exception must not unwind through PETSc, so it waits in `thrown_`.
  PetscErrorCode call(const std::function<void(const double*, double*)>& map, Vec x, Vec y) {
    const double* from = nullptr;
    double* to = nullptr;
    PetscCall(VecGetArrayRead(x, &from));
    PetscCall(VecGetArrayWrite(y, &to));
    try {
      map(from, to);
    } catch (...) {
      thrown_ = std::current_exception();
    }
    PetscCall(VecRestoreArrayWrite(y, &to));
    PetscCall(VecRestoreArrayRead(x, &from));
    return thrown_ ? PETSC_ERR_LIB : 0;
  }

  PetscErrorCode view_as_vector(const double* values, Vec* vector) const {
    if (communicator_ == PETSC_COMM_SELF)
      return VecCreateSeqWithArray(communicator_, block_size(), size_, values, vector);
    PetscInt global_size = 0;
    PetscCall(MatGetSize(shell_, &global_size, nullptr));
    return VecCreateMPIWithArray(communicator_, block_size(), size_, global_size, values, vector);
  }

  Progress progress(const Request& request) const {
    KSPConvergedReason reason{};
    PetscInt iterations = 0;
    check(KSPGetConvergedReason(ksp_, &reason));
    check(KSPGetIterationNumber(ksp_, &iterations));
    if (reason == KSP_DIVERGED_PC_FAILED)
      throw Failure("PETSc's preconditioner failed on this operator; choose another -pc_type");
    return {.iterations = static_cast<int>(iterations),
            .reached = reason == KSP_CONVERGED_RTOL && request.reduction >= deepest_,
            .broke_down = reason == KSP_DIVERGED_BREAKDOWN_BICG};
  }

  MPI_Comm communicator_;
  PetscInt size_;
  std::vector<double> coordinates_;
  Handle<PetscOptions, PetscOptionsDestroy> options_;
  Handle<Mat, MatDestroy> shell_, assembled_;
  Handle<KSP, KSPDestroy> ksp_;
  PetscReal deepest_ = 0;         ///< -ksp_rtol, which limits one round
  PetscInt most_iterations_ = 0;  ///< -ksp_max_it, likewise
  PetscBool logging_ = PETSC_FALSE;
  bool prepared_ = false;
  const HostOperator* a_ = nullptr;
  const Request* request_ = nullptr;
  PetscReal first_norm_ = 1;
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

/// PETSc accepts these, and then has nothing to show or nowhere to show it.
void refuse_empty_views(const std::string& options, bool assembles) {
  std::istringstream words(options);
  for (std::string word; words >> word;) {
    if (word == "-ksp_view_mat" || (!assembles && (word == "-ksp_view_pmat" || word == "-mat_view")))
      throw Failure(
          word +
          " would write nothing, since the operator is not stored as a matrix; output.systems_at exports it");
    if (word == "draw" || word.starts_with("draw:") || word.starts_with("::draw"))
      throw Failure("a `draw` viewer would write nothing; use an ascii or binary one");
  }
}

void try_options(KspSettings settings) {
  settings.size = model_size;
  settings.coordinates.resize(model_size);
  for (PetscInt i = 0; i < model_size; ++i) settings.coordinates[i] = std::sin(i * (i % 3 + 1.0));
  try {
    refuse_stray_words(settings.options);
    Ksp model(settings);
    refuse_empty_views(settings.options, model.assembles());
    const std::string unused = model.unused_options(model_rows);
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
