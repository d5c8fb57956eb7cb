// How a problem is run: the `strategy`, `solver` and `parallel` sections of a case.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "lib/core/vec3.hpp"

namespace semipic {

enum class Backend { reference, cpu, cuda, hip };

constexpr bool is_gpu(Backend backend) { return backend == Backend::cuda || backend == Backend::hip; }

/// Names as the user gave them. They are checked against the registry, which a program may extend.
struct StrategyChoice {
  std::string backend = "auto";
  std::string sort = "auto";
  std::string deposit = "auto";
  std::string precision = "double";
  std::string solver = "auto";
  bool repeatable = false;  ///< every run must give the same bits
};

/// The plasma that a run starts with, as its field solve will see it. `mu` is (w_p theta dt)^2.
struct PlasmaSketch {
  bool known = false;  ///< not for particles that are listed or come from a file
  double mean_mu = 0, peak_mu = 0;
  double contrast = 1;                ///< of 1 + mu: its largest value over its least
  Real3 contrast_in_planes{1, 1, 1};  ///< the same within the planes across each axis, at its worst
  double gyration = 0;                ///< the largest Omega dt / 2
  double filled = 1;                  ///< the share of the rows along x that hold plasma
};

/// Below this contrast a plasma counts as even.
inline constexpr double even_contrast = 2;

/// A very dense plasma borders on next to none.
inline bool has_stiff_edge(const PlasmaSketch& plasma) { return plasma.contrast > 1e3; }

struct SolverChoice {
  std::optional<double> tolerance;  ///< on the true relative residual; empty is `auto`
  int restart = 30;
  int max_iterations = 1000;
  std::string preconditioner = "auto";
  std::string petsc_options;
  /// Numbers that the entry of the solver or of the preconditioner declares for itself.
  std::map<std::string, double> options;
  /// double | single | half. Left at `auto`, a solver iterates in the level's own types.
  std::string inner_precision = "auto";
  bool exact_energy = false;
  bool restart_named = false;  ///< in the case, which asks for GMRES

  // No keys of the section: `resolve` and `prepare` derive these.

  bool may_switch = false;  ///< `auto` chose the solver, so another may take over from it
  bool may_widen = false;   ///< `auto` chose the inner precision, so FP64 may take over from it
  bool keeps_history = false;
  bool keeps_system = false;  ///< the operator must outlast the next deposit
  PlasmaSketch plasma;
};

struct ParallelChoice {
  std::optional<Int3> ranks;       ///< empty is `auto`
  std::string transport = "auto";  ///< mpi | mpi-device | nccl | rccl
  /// Each of these follows `transport` while it is `auto`.
  std::string halo_transport = "auto";
  std::string particle_transport = "auto";
  std::string reduction_transport = "auto";
  bool overlap = true;
  /// A rank alone on a periodic axis sends its halos to itself, which exercises a transport on one rank.
  bool self_exchange = false;
};

struct Choice {
  StrategyChoice strategy;
  SolverChoice solver;
  ParallelChoice parallel;
};

}  // namespace semipic
