// Measures a case's diagnostics when they are due, and writes each to DIR/diagnostics/NAME.csv.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "lib/diagnostics/diagnostic.hpp"
#include "lib/io/csv_writer.hpp"
#include "lib/run/engine.hpp"

namespace semipic {

class DiagnosticTables {
 public:
  /// Collective. With `resumed_step`, the tables keep their rows up to that step.
  DiagnosticTables(const Path& run_folder, const std::vector<DiagnosticRequest>& requests, Engine& engine,
                   std::optional<std::int64_t> resumed_step);

  /// Collective.
  void write_due(std::int64_t step);
  /// Waits for the disk.
  void sync();

 private:
  struct Table {
    DiagnosticRequest request;
    std::unique_ptr<Diagnostic> diagnostic;
    std::unique_ptr<CsvWriter> file;  ///< on rank 0
  };

  Engine& engine_;
  std::vector<Table> tables_;
};

}  // namespace semipic
