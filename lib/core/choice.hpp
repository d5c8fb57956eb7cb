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
  std::string solver = "gmres";
};

struct SolverChoice {
  std::optional<double> tolerance;  ///< on the true relative residual; empty is `auto`
  int restart = 30;
  int max_iterations = 1000;
  std::string preconditioner = "auto";
  std::string petsc_options;
  /// Numbers that the entry of the solver or of the preconditioner declares for itself.
  std::map<std::string, double> options;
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
