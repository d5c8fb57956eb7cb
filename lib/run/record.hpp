// run.json: what was asked, where it ran, and how it went. A checkpoint holds the same text.
#pragma once

#include <memory>
#include <optional>

#include "lib/run/meters.hpp"
#include "lib/run/prepare.hpp"

namespace semipic {

struct Summary {
  std::string status = "running";  ///< then ok, stopped or failed
  std::string reason;
  std::string measure = "run";
  std::int64_t steps = 0;
  std::optional<std::int64_t> resumed_step;
  std::uint64_t particles = 0;
  double initial_energy = 0;
  double energy_error = 0;
  std::uint64_t iterations = 0;  ///< over all steps
  // These describe the latest process only.
  double seconds_per_step = 0;
  StageSeconds stage_seconds;
  TrafficTable traffic;
  double setup_seconds = 0;
  double output_seconds = 0;
  double wall_seconds = 0;
  std::uint64_t peak_memory_bytes = 0;  ///< summed over the ranks
  std::uint64_t peak_rank_memory_bytes = 0;
  // Where energy can enter or leave the box.
  std::optional<Ledger> ledger;
  std::uint64_t next_id = 0;  ///< of Particles

  // Of the field solves, over all steps.
  std::uint64_t products = 0, reductions = 0, rounds = 0;
  std::uint64_t solver_switches = 0, widenings = 0;
  std::optional<double> energy_factor_error;  ///< the largest |factor - 1| of `exact_energy`
  StageSeconds solve_seconds;                 ///< its parts, in the latest process
  std::optional<double> stage_error;          ///< of a stage that is timed alone

  std::vector<double>
      final_energies;                 ///< total, electric, magnetic and each kinetic one, when last inspected
  std::uint64_t peak_host_bytes = 0;  ///< the processes' resident memory, summed over the ranks

  std::vector<std::string> warnings;  ///< all that the run has printed, on rank 0
  /// What the run's momentum is compared with, if it is watched. See momentum_watch.hpp.
  std::optional<Real3> initial_momentum;
  double momentum_tolerance = 0;
  // Of Watch, for a resume.
  std::vector<Real3> work;
  Watch::Tracked tracked;

  std::vector<StepTime> step_times;  ///< those whose median is `seconds_per_step`

  void add_solve(const SolveReport& report, const SolverChoice& choice);
  /// Collective.
  void set_peak_memory(const Communicator& communicator, std::uint64_t bytes_on_this_rank);
};

class Record {
 public:
  Record(const Prepared& run, const Context& context, const Machine& machine);
  ~Record();

  /// For a resumed run: takes over what the record in its checkpoint says of tables that it leaves alone.
  void follow(const std::string& earlier);
  std::string text(const Summary& summary);

 private:
  std::unique_ptr<Json> document_;
  int indent_;
};

/// The summary in a record's text. Throws BadInput, naming the key, if `setup` has other physics than the
/// record's input.
Summary summary_to_resume(const std::string& record, const std::string& origin, const Case& setup);

}  // namespace semipic
