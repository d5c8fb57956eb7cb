// What a study of solvers needs from a run: convergence.csv, and the systems themselves in Matrix Market
// files.
#pragma once

#include "lib/io/csv_writer.hpp"
#include "lib/maxwell/maxwell.hpp"
#include "lib/run/prepare.hpp"

namespace semipic::detail {

inline Path convergence_path(const Path& folder) { return folder / "convergence.csv"; }
inline const std::vector<std::string> convergence_columns{"round", "iteration", "products", "residual",
                                                          "seconds"};
/// The exported files of the steps after this one.
std::vector<Path> system_files(const Path& folder, std::int64_t after_step = -1);

/// Throws Unsupported, with its size, if `output.systems_at` asks for a matrix that is too large to write.
void check_system_size(const Case& setup);

/// Every call is collective.
class SolveOutputs {
 public:
  SolveOutputs(const Path& folder, const Prepared& run, const Context& context,
               std::optional<std::int64_t> resumed_step);

  /// After the solve that leads to `step`, even if it failed. `maxwell` is null for the reference.
  void write(std::int64_t step, const SolveReport& report, Maxwell* maxwell);
  void sync();

 private:
  Path folder_;
  const Prepared& run_;
  const Context& context_;
  std::optional<CsvWriter> convergence_;  ///< on rank 0
};

}  // namespace semipic::detail
