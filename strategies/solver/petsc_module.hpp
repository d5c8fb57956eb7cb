// The seam between the program and its PETSc plug-in, which links PETSc and nothing of the program's own.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "lib/maxwell/solver.hpp"

namespace semipic {

/// The operator, on host vectors in FP64, in which the components of a node lie side by side.
struct HostOperator {
  std::function<void(const double* x, double* y)> apply;
  std::function<SparseRows()> assemble;
  std::function<void(const double* r, double* z)> precondition;
  /// Runs the work that it is given, timed as set-up.
  std::function<void(const std::function<void()>&)> as_set_up = [](const auto& work) { work(); };
};

struct KspSettings {
  std::string options;
  int restart = 30;
  bool many_ranks = false;
  std::size_t size = 0;             ///< unknowns on this rank
  std::vector<double> coordinates;  ///< x, y and z of each node, if the unknowns come in threes
  bool preconditioned = false;      ///< by HostOperator::precondition
};

class HostKsp {
 public:
  virtual ~HostKsp() = default;
  /// Solves A d = `residual` from zero, as far as the request says.
  virtual Progress solve(const HostOperator& a, const Request& request, const double* residual,
                         double* d) = 0;
};

/// PETSc starts on first use, once MPI is running, and ends just before MPI does.
class PetscModule {
 public:
  virtual ~PetscModule() = default;
  /// Collective. Throws BadInput if PETSc refuses an option or has no use for it.
  virtual std::unique_ptr<HostKsp> make(const KspSettings& settings) const = 0;
  virtual bool mpi_started() const = 0;
  virtual void end_mpi() const = 0;
};

extern "C" const PetscModule* semipic_petsc_module();

}  // namespace semipic
