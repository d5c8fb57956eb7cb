// One rank's part of a simulation, and the ECSIM step. Every call that computes is collective.
#pragma once

#include <memory>
#include <vector>

#include "lib/maxwell/maxwell.hpp"
#include "lib/registry/resolve.hpp"
#include "lib/step/pipeline.hpp"

namespace semipic {

class Displacer;

/// Construct it, fill `state()` with E, B and particles (or call `load`), call `start`, then `step`.
class Simulation {
 public:
  Simulation(const Problem& problem, const Plan& plan, const Communicator& communicator = {});
  ~Simulation();

  const Plan& plan() const { return plan_; }
  const Context& context() const { return context_; }
  State& state() { return state_; }
  const State& state() const { return state_; }

  /// Replaces the state by this rank's part of a global one.
  void load(const HostState& host);
  /// This rank's part of the state.
  HostState download() const;

  /// Prepares the fields, then sorts and deposits the particles for the first solve.
  void start();
  /// With the particles and State::gauss, all that a bit-exact restart needs. Restoring them, and adding the
  /// particles in storage order under the same plan and decomposition, takes the place of `start`.
  std::vector<Array<std::byte>*> carried_arrays();

  /// One step, timed in `context().timers()`. If the solve does not converge, the state stays at step n.
  SolveReport step();
  Totals totals();

  // The parts of a step, for `verify` and for timing one stage.
  Maxwell& maxwell() { return maxwell_; }
  Pipeline& pipeline() { return pipeline_; }
  SolveReport solve();

 private:
  void advance_fields(Ledger& booked);
  void run_stages(StageEntry::When when, Ledger& booked);
  void advance_particles(Ledger& booked);
  void close_books(Ledger& booked);

  Plan plan_;
  Context context_;
  State state_;
  Maxwell maxwell_;
  Pipeline pipeline_;
  std::unique_ptr<Solver> solver_;
  std::unique_ptr<Displacer> displacer_;  ///< null unless the scheme displaces
  Array<double> kinetic_sums_;
  std::vector<std::unique_ptr<Stage>> stages_;  ///< as in the plan
  bool keeps_ledger_;
  bool ids_known_ = false;
};

}  // namespace semipic
