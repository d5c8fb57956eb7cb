// The tables that a resumed run finds in its folder, judged by the record in its checkpoint. Nothing here
// changes a file.
#pragma once

#include <nlohmann/json.hpp>

#include "lib/case/json_file.hpp"
#include "lib/io/files.hpp"
#include "lib/run/console.hpp"

namespace semipic::detail {

/// The key of a record under which it lists the diagnostics that earlier processes of the run had and its own
/// input lacks. Their tables are still there.
inline constexpr const char* earlier_diagnostics = "earlier_diagnostics";

/// Those of `record`, its own and earlier ones, that are not among the `current` ones by name.
Json diagnostics_left_behind(const Json& record, const Json& current);

/// Each check throws BadInput if the table cannot go on, and warns if it lacks rows.
class EarlierTables {
 public:
  EarlierTables(Path folder, const std::string& record, std::int64_t step, const Console& console);

  void check_history(const std::vector<std::string>& columns) const;
  /// `item` is one of a resolved case's `diagnostics`.
  void check_diagnostic(const Json& item, const std::vector<std::string>& columns) const;

 private:
  void warn_of_gap(const Path& path, std::vector<std::int64_t> held, const Json& schedule) const;

  Path folder_;
  Json record_;
  std::int64_t step_;
  Console console_;
};

}  // namespace semipic::detail
