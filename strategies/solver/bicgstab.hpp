// The vector work of BiCGStab. Its scalars stay on the device, so the host need not wait for any of them.
#pragma once

#include "lib/maxwell/solver.hpp"
#include "strategies/solver/krylov.hpp"

namespace semipic::detail {

struct BicgstabState {
  enum End { running, reached, reached_at_half, broke_down };

  int end;  ///< an End; anything but `running` turns the kernels that are already queued into no-ops
  int products;
  int products_at_best;
  double target, estimate, best;  ///< of the residual, relative to the round's first
  double rho, alpha, omega, beta;
  double sums[4];  ///< of the latest phase
};

/// Each is padded with zeros to a multiple of `padding` values. Without a preconditioner, `p_hat` is `p` and
/// `s_hat` is `r`. Between the halves of an iteration, `r` holds s.
struct BicgstabVectors {
  static constexpr std::size_t padding = 32;
  Vector r, shadow, p, v, t, p_hat, s_hat, correction;
};

/// In the order of an iteration, in which v = A p_hat comes before the first and t = A s_hat before the
/// third.
enum class BicgstabPhase { alpha, half_step, omega, full_step };

struct BicgstabWork {
  static constexpr int most_parts = 1024;
  BicgstabVectors vectors;
  BicgstabState* state;
  double* partial;       ///< room for four sums from each of `most_parts`
  unsigned* parts_done;  ///< 0 between launches
};

struct BicgstabKernels : KernelTable {
  /// Starts a round from `residual` scaled to unit length.
  virtual void begin(Executor& exec, const BicgstabWork& work, Vector residual, double norm,
                     double target) const = 0;
  virtual void run(Executor& exec, const BicgstabWork& work, BicgstabPhase phase,
                   const SumOverRanks& sum_over_ranks) const = 0;
  /// Copies the state to `seen`, in pinned memory. If the round has ended, or is `cut_short`, it also adds
  /// `norm` times the correction to x.
  virtual void look(Executor& exec, const BicgstabWork& work, double norm, bool cut_short, Vector x,
                    BicgstabState* seen) const = 0;
};

struct WholeBicgstab : KernelTable {
  /// Solver::queue_whole, in FP64 and without a preconditioner.
  virtual void solve(Executor& exec, const SmallSystem& a, const BicgstabWork& work,
                     const WholeRequest& request, Vector x, WholeProgress* progress) const = 0;
};

}  // namespace semipic::detail
