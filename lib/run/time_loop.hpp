// Steps an engine to the end of its case, watching it, timing it and writing what is due.
#pragma once

#include "lib/run/console.hpp"
#include "lib/run/guard.hpp"
#include "lib/run/momentum_watch.hpp"
#include "lib/run/outputs.hpp"
#include "lib/run/record.hpp"
#include "lib/run/solve_notes.hpp"
#include "lib/run/speed_watch.hpp"
#include "lib/run/stop_request.hpp"

namespace semipic {

class TimeLoop {
 public:
  /// The engine is started, at `summary.steps`. It keeps the summary up to date.
  /// `record_text` gives run.json as it stands, on rank 0.
  TimeLoop(const Prepared& run, Engine& engine, Outputs& outputs, Summary& summary,
           std::function<std::string()> record_text);

  /// Collective. Returns why it stopped early, after writing a checkpoint; empty if it reached the end.
  std::string run(const StopRequest& stop);

  // The same in parts, for a program that decides when to stop. All are collective.

  /// Writes what is due before the first step. `run` calls it, unless it has been called.
  void begin();
  void step();
  /// Unless this step has one.
  void write_checkpoint();
  /// Waits for every file. A run that ends early gets a checkpoint.
  void end();

 private:
  std::string step_until_stopped(const StopRequest& stop);
  void advance();
  void inspect(const Totals& totals);
  void judge(const std::function<void()>& check);
  void write_due();
  void update_summary();
  double checkpoint_seconds() const;

  const Prepared& run_;
  Engine& engine_;
  Outputs& outputs_;
  Summary& summary_;
  std::function<std::string()> record_text_;
  const Communicator& communicator_;
  std::optional<ConservationGuard> guard_;
  StepTimes times_, stage_times_, solve_times_;
  bool is_short_ = false;  ///< the latest step whose stages were timed
  TrafficMeter traffic_;
  SolveReport report_;
  detail::SolveNotes notes_;
  detail::SpeedWatch speeds_;
  std::optional<detail::MomentumWatch> momentum_;
  std::int64_t inspected_step_ = -1;
  std::int64_t saved_step_;
};

}  // namespace semipic
