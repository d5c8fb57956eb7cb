// The result table of a matrix: one row per combination, with medians, spreads and intervals.
#pragma once

#include <filesystem>
#include <optional>

#include "experiments/app/campaign/trial.hpp"

namespace semipic::matrix {

enum class Status { pending, ok, skipped, failed };

/// What is known of a trial so far.
struct Outcome {
  Status status = Status::pending;
  std::string reason;
  std::vector<Json> summaries;  ///< of the finished repeats
  std::optional<double> reference_error;
  std::string folder;             ///< of the first repeat, relative to the matrix's
  Json columns = Json::object();  ///< what a finished run says of its strategy, device and ranks
};

const char* name_of(Status status);

/// A list of flat objects, which all have the same keys in the same order.
Json table_rows(const Matrix& matrix, const std::vector<Trial>& trials, const std::vector<Outcome>& outcomes);

/// Text that a spreadsheet would take for a formula gets an apostrophe in front; numbers stay as they are.
std::string csv_text(const Json& rows);

/// The main columns, aligned for a terminal.
std::string terminal_text(const Json& rows, const std::vector<Trial>& trials);

/// The largest difference in the electric, magnetic or any kinetic energy at the last step and any other that
/// both runs recorded, over the reference's largest total energy. Empty if they have no step in common.
std::optional<double> energy_difference(const std::filesystem::path& run,
                                        const std::filesystem::path& reference);

}  // namespace semipic::matrix
