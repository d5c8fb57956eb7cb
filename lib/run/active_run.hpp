// A run while it holds its folder: what `run_case` and Session are both made of. Every call is collective.
#pragma once

#include "lib/run/run.hpp"
#include "lib/run/time_loop.hpp"

namespace semipic::detail {

class ActiveRun {
 public:
  /// Claims the folder, and changes nothing in it. The arguments outlive the run.
  ActiveRun(const Prepared& run, const RunRequest& request, const Machine& machine,
            const Communicator& communicator);

  /// Calls `work`. If that throws, the run is closed, and run.json says why.
  void guarded(const std::function<void()>& work);

  /// Loads or resumes, and only then takes the place of earlier results.
  void open();
  /// Instead of `open` and the steps: times one stage alone.
  void measure();
  /// An empty reason means that the run reached its end.
  void finish(const std::string& stop_reason);

  bool is_open() const { return loop_.has_value(); }
  Engine& engine() { return *engine_; }
  Outputs& outputs() { return *outputs_; }
  TimeLoop& loop() { return *loop_; }
  const Summary& summary() const { return summary_; }

 private:
  void load(const Context& context, State& state);
  void restore(const Path& checkpoint, const Summary& earlier);
  void take_over_folder(const Context& context, const std::string& earlier_record = {});
  void close_after(const std::exception& error);
  std::string record_text();
  void write_record();

  const Prepared& run_;
  const RunRequest& request_;
  const Machine& machine_;
  const Communicator& communicator_;
  Summary summary_;
  // On rank 0.
  std::optional<RunFolder> folder_;
  std::optional<Record> record_;
  // Each uses those before it.
  std::unique_ptr<Engine> engine_;
  std::optional<Outputs> outputs_;
  std::optional<TimeLoop> loop_;
};

/// Throws Unsupported if the run does not fit this machine, and prints the case's warnings.
void admit(const Prepared& run, const Machine& machine, const Communicator& communicator);

}  // namespace semipic::detail
