// A matrix file as plain data, and the combinations that its axes span.
#pragma once

#include <filesystem>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <vector>

#include "lib/case/case_changes.hpp"
#include "lib/case/json_file.hpp"
#include "lib/diagnostics/request.hpp"

namespace semipic::matrix {

inline constexpr std::size_t most_combinations = 10000;
inline constexpr int most_repeats = 1000;

/// A JSON object of values by dotted path: paths into the case, the four of `launch_paths`, and `case`
/// for another case file to start from.
using Settings = Json;

/// Moves the path to the end, since settings are applied in order and the last one wins.
void append(Settings& settings, const std::string& path, const Json& value);

/// These say how a case is run, and are no part of it.
inline constexpr std::array<std::string_view, 4> launch_paths{"ranks", "threads", "measure", "quantities"};

struct Axis {
  std::string name;
  std::vector<Settings> values;

  /// Those that any of its values sets, in order of appearance.
  std::vector<std::string> paths() const;
};

struct Matrix {
  std::string name;
  Json base_case;
  std::filesystem::path case_folder;   ///< paths in the case are relative to it
  Settings settings = Json::object();  ///< common to all combinations; an axis overrides them
  std::vector<Axis> axes;
  int repeats = 1;
  Settings baseline = Json::object();
  std::optional<bool> reference;  ///< whether to compare with the reference backend; empty is `auto`
  bool isolate = true;            ///< false lets runs share a process
  std::vector<DiagnosticEntry> diagnostics;  ///< the registry's, which its cases may name
  std::filesystem::path folder;              ///< of its own file
  std::optional<std::int64_t> frozen_at;     ///< the step whose state every timed stage works on
  Settings overrides = Json::object();       ///< those of `settings` that came from `--set`
};

/// Paths in the document are relative to the folder of `file`. Each override is `PATH=VALUE`, for a key of
/// the matrix or else a path in the case. Throws BadInput. The cases are checked later, by `plan_trials`.
Matrix parse_matrix(Json document, const std::filesystem::path& file,
                    const std::vector<std::string>& overrides = {});

struct BaseCase {
  Json document;
  std::filesystem::path folder;  ///< paths in the case are relative to it
};

/// The case that `settings` change: the one that they name, or else the matrix's own. Throws BadInput.
BaseCase base_case_of(const Matrix& matrix, const Settings& settings);

/// Those of `settings` that are changes to the case.
CaseChanges case_changes_of(const Settings& settings);

struct Combination {
  std::vector<std::size_t> picks;       ///< the index of its value on each axis
  Settings settings = Json::object();   ///< those of the matrix, then those of each axis
  std::string label;                    ///< its axis values, on one line
  std::optional<std::size_t> baseline;  ///< the index of the combination that it is compared with
};

/// The product of the axes; the last varies fastest. Throws BadInput if none matches the baseline.
std::vector<Combination> expand(const Matrix& matrix);

}  // namespace semipic::matrix
