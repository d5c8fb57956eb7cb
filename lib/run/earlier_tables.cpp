#include "lib/run/earlier_tables.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>

#include "lib/core/error.hpp"
#include "lib/diagnostics/request.hpp"
#include "lib/io/csv_writer.hpp"
#include "lib/run/run_folder.hpp"

namespace semipic::detail {
namespace {

const Json* namesake(const Json& list, const Json& item) {
  const auto found = std::find_if(list.begin(), list.end(),
                                  [&](const Json& other) { return other["name"] == item["name"]; });
  return found == list.end() ? nullptr : &*found;
}

/// What the numbers are, apart from when and how finely they are written.
nlohmann::json meaning_of(Json item) {
  for (const char* key : {"every", "until", "steps", "digits"}) item.erase(key);
  return item;
}

bool has_rows(const Path& table) {
  std::ifstream file(table);
  std::string text;
  return std::getline(file, text) && file >> text;
}

}  // namespace

Json diagnostics_left_behind(const Json& record, const Json& current) {
  Json left = Json::array();
  for (const Json& list :
       {record.at("input").at("diagnostics"), record.value(earlier_diagnostics, Json::array())}) {
    for (const Json& item : list) {
      if (namesake(current, item) == nullptr) left.push_back(item);
    }
  }
  return left;
}

EarlierTables::EarlierTables(Path folder, const std::string& record, std::int64_t step,
                             const Console& console)
    : folder_(std::move(folder)), record_(Json::parse(record)), step_(step), console_(console) {}

void EarlierTables::check_history(const std::vector<std::string>& columns) const {
  const Path path = history_path(folder_);
  warn_of_gap(path, rows_to_keep(path, columns, step_).steps,
              {{"every", record_.at("input").at("output").at("history_every")}});
}

void EarlierTables::check_diagnostic(const Json& item, const std::vector<std::string>& columns) const {
  const Path path = diagnostic_path(folder_, item["name"]);
  const Json all = diagnostics_left_behind(record_, Json::array());
  const Json* before = namesake(all, item);
  const auto changes = nlohmann::json::diff(meaning_of(before != nullptr ? *before : item), meaning_of(item));
  if (!changes.empty() && has_rows(path)) {
    std::string key = changes.front()["path"];
    std::ranges::replace(key, '/', '.');
    throw BadInput(
        fmt::format("diagnostics.{}{} has changed, so the rows of {} would mean two things; undo that, or "
                    "give the diagnostic another name",
                    item["name"].get<std::string>(), key, path.string()));
  }
  KeptRows kept = rows_to_keep(path, columns, step_);
  if (namesake(record_["input"]["diagnostics"], item) != nullptr)
    warn_of_gap(path, std::move(kept.steps), *before);
}

// The record gives the schedule of one process, so only its steps are judged.
void EarlierTables::warn_of_gap(const Path& path, std::vector<std::int64_t> held,
                                const Json& schedule) const {
  DiagnosticRequest request;
  request.every = schedule.at("every");
  request.last_step = schedule.value("until", request.last_step);
  request.steps = schedule.value("steps", request.steps);
  std::ranges::sort(held);
  std::int64_t missing = 0, first = 0, last = 0;
  for (std::int64_t step = record_["summary"].value("resumed_step", std::int64_t{-1}) + 1; step <= step_;
       ++step) {
    if (!request.due(step) || std::ranges::binary_search(held, step)) continue;
    if (missing++ == 0) first = step;
    last = step;
  }
  if (missing == 0) return;
  console_.warn(fmt::format("{} has a gap: {} row(s) from step {} to {} are missing", path.string(), missing,
                            first, last));
}

}  // namespace semipic::detail
