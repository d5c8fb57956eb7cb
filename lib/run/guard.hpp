// Ends a run that has gone wrong, naming the step and the cause. All ranks throw together.
#pragma once

#include "lib/run/prepare.hpp"

namespace semipic {

/// `step` is the one being computed. Throws Failure if the solve did not converge.
void check_solve(std::int64_t step, const SolveReport& report, const SolverChoice& solver);
/// Throws Failure if an energy is not finite.
void check_finite(std::int64_t step, const Totals& totals, const Problem& problem);

/// 0 if both are 0.
double relative_change(double energy, double initial_energy);

/// How far the energy less the ledger lies from `expected`, as a share of that. Energy that has come into the
/// box since then counts in the share's base too, so a box that starts empty has one.
double balance_error(const Totals& totals, double expected);

/// Watches the energy and the number of particles, less what the ledger accounts for.
class ConservationGuard {
 public:
  /// `start` is from this process's first step, and `initial_energy` from step 0.
  ConservationGuard(const Prepared& run, const Totals& start, double initial_energy);

  /// Each step widens the automatic limit by the error that its solve and its rounding may add.
  void allow_for(const SolveReport& report);
  void check(std::int64_t step, const Totals& totals);

 private:
  std::optional<double> user_limit_;
  double initial_energy_;
  std::uint64_t particles_;
  bool damped_;  ///< theta > 1/2 takes energy away unbooked, so only a rise is wrong
  bool exact_;   ///< the residual does not change the energy
  double rounding_;
  double stiffness_;
  /// The automatic limit counts from the start of this process, since an earlier one may have had another
  /// precision; when damped, from the lowest energy so far.
  double baseline_;
  double automatic_limit_;
};

}  // namespace semipic
