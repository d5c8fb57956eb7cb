// The ECSIM step, serial and in FP64. It shares no numerical code with the strategies, which answer to it.
#pragma once

#include "lib/core/choice.hpp"
#include "reference/drive.hpp"
#include "reference/gauss.hpp"
#include "reference/moments.hpp"

namespace semipic::reference {

/// What `scheme.gauss = "displace"` keeps from step to step. See gauss.hpp.
struct GaussMemory {
  HostField earlier;  ///< `centre_charge` at n - 1/2; empty before the first step
  double background = 0;
};

/// What an open system keeps from step to step.
struct OpenMemory {
  /// From the state at step 0.
  OpenMemory(const Problem& problem, const HostState& start);

  HostState initial;  ///< E(0) and B(0), both on the nodes
  HeldCharge held;
  std::int64_t step = 0;
  std::uint64_t next_id = 0;
};

class Simulation {
 public:
  /// Starts from the whole box's `state`: zeroes the components of E that a wall pins, and deposits.
  /// Of `solver` it reads the tolerance (round-off if empty), the restart length and the iteration limit.
  Simulation(Problem problem, HostState state, SolverChoice solver = {});

  /// If the solve does not converge, the state stays at step n.
  SolveReport step();
  Totals totals() const;

  const HostState& state() const { return state_; }
  /// From x(n + 1/2), v(n) and B(n).
  const Moments& moments() const { return moments_; }

  /// rho(n - 1/2) on the nodes, for the Gauss residual; at the start it equals rho(n + 1/2). Besides `state`
  /// only this, `gauss`, `open` and the ledger carry over, so a restart that assigns them after construction
  /// is bit-exact.
  HostField& previous_charge() { return previous_charge_; }
  const HostField& previous_charge() const { return previous_charge_; }
  GaussMemory& gauss() { return gauss_; }
  OpenMemory& open() { return open_; }
  Ledger& ledger() { return ledger_; }
  /// By species: the energy that each component of E has given it. A step adds to it unless it is empty.
  std::vector<Real3>& work() { return work_; }

 private:
  /// For the push of this step, or empty. It brings `gauss` up to date.
  HostField next_displacement();
  /// Lets the newcomers in, and books the step from `before`.
  void exchange(const HostState& before, const Drive& drive, const HostField& e_theta,
                const std::vector<ParticleRecord>& removed);

  Problem problem_;
  SolverChoice solver_;
  HostState state_;
  Moments moments_;
  HostField previous_charge_;
  GaussMemory gauss_;
  OpenMemory open_;
  Ledger ledger_;
  std::vector<Real3> work_;
};

}  // namespace semipic::reference
