// Every file that a run writes as it goes, and when each is due. A new kind of output belongs here.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "lib/diagnostics/diagnostic.hpp"
#include "lib/io/checkpoint.hpp"
#include "lib/io/csv_writer.hpp"
#include "lib/io/timeline.hpp"
#include "lib/run/engine.hpp"
#include "lib/run/prepare.hpp"
#include "lib/run/snapshots.hpp"
#include "lib/run/solve_outputs.hpp"

namespace semipic {

class DiagnosticTables {
 public:
  /// Collective. With `resumed_step`, the tables keep their rows up to that step.
  DiagnosticTables(const Path& run_folder, const std::vector<DiagnosticRequest>& requests, Engine& engine,
                   std::optional<std::int64_t> resumed_step);
  /// The same in two parts. The first touches no file.
  DiagnosticTables(const std::vector<DiagnosticRequest>& requests, Engine& engine);
  void open(const Path& run_folder, std::optional<std::int64_t> resumed_step);
  /// Those of a request's table, after "step".
  std::vector<std::string> columns(std::size_t request) const;

  /// Collective.
  void write_due(std::int64_t step);
  /// Waits for the disk.
  void sync();

 private:
  struct Table {
    DiagnosticRequest request;
    std::unique_ptr<Diagnostic> diagnostic;
    std::unique_ptr<CsvWriter> file;  ///< on rank 0
    std::size_t columns = 0;
  };

  Engine& engine_;
  std::vector<Table> tables_;
};

/// The engine's carried arrays, under the name of all that must match for them to be restored.
CarriedArrays carried_by(Engine& engine, const Prepared& run);

/// Every call is collective.
class Outputs {
 public:
  /// With `resumed_step`, the tables keep their rows up to that step.
  Outputs(const Path& folder, const Prepared& run, Engine& engine, const Machine& machine,
          std::optional<std::int64_t> resumed_step);
  /// The same in parts, of which only `open` changes a file.
  Outputs(const Path& folder, const Prepared& run, Engine& engine, const Machine& machine);
  /// Throws BadInput unless the files can go on from the checkpoint that holds this record. What it
  /// warns of is added to `warnings`.
  void check_resume(const std::string& record, std::int64_t step,
                    std::vector<std::string>* warnings = nullptr);
  void open(std::optional<std::int64_t> resumed_step);

  void write_history(std::int64_t step, const Totals& totals, const SolveReport& report);
  void write_solve(std::int64_t step, const SolveReport& report) {
    solves_->write(step, report, engine_.maxwell());
  }
  void add_to_timeline(std::int64_t step, const std::vector<TimedSpan>& spans);
  /// Whatever else is due at this step, checkpoints aside.
  void write_due(std::int64_t step);
  /// Whatever was written before it reaches the disk first. `record` is needed on rank 0 only, and becomes
  /// run.json too.
  void write_checkpoint(std::string record);
  /// Waits until every file that has been begun is complete.
  void drain();
  /// The same, with the timeline.
  void finish();
  /// The queue ends first: a file that still waits for its pieces is closed on this thread.
  ~Outputs();
  Outputs(const Outputs&) = delete;
  Outputs& operator=(const Outputs&) = delete;

 private:
  Path folder_;
  const Prepared& run_;
  Engine& engine_;
  std::optional<CsvWriter> history_;  ///< on rank 0
  bool logs_factor_ = false;
  DiagnosticTables diagnostics_;
  std::optional<detail::SolveOutputs> solves_;
  std::optional<Timeline> timeline_;
  WriteQueue queue_;
  Writers writers_;
};

}  // namespace semipic
