#include "experiments/app/campaign/table.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <fstream>
#include <map>
#include <sstream>
#include <string>
#include <vector>

#include "experiments/app/campaign/folder.hpp"
#include "lib/case/spelling.hpp"
#include "lib/run/console.hpp"
#include "lib/run/interval.hpp"
#include "lib/run/meters.hpp"
#include "lib/run/run_folder.hpp"

namespace semipic::matrix {
namespace {

/// Adds each number under `value` to the list of its dotted name.
void collect_numbers(const Json& value, const std::string& name, Json& samples) {
  if (value.is_number()) samples[name].push_back(value);
  if (!value.is_object()) return;
  for (const auto& [key, member] : value.items()) {
    collect_numbers(member, name.empty() ? key : fmt::format("{}.{}", name, key), samples);
  }
}

std::optional<Interval> time_of(const Json& figures) {
  if (!figures.contains("seconds_per_step_low")) return {};
  return Interval{figures.at("seconds_per_step"), figures["seconds_per_step_low"],
                  figures.at("seconds_per_step_high")};
}

/// Repeats differ by more than the steps of one run do, so their scatter counts wherever there are several.
void add_time_interval(const std::vector<Json>& summaries, const Json& medians, Json& figures) {
  std::optional<Interval> time = time_of(summaries.front());
  if (summaries.size() > 1) time = interval_of_median(medians.get<std::vector<double>>());
  figures["seconds_per_step_samples"] = medians;
  if (!time) return;
  figures["seconds_per_step_low"] = time->low;
  figures["seconds_per_step_high"] = time->high;
}

/// The median of each figure, and its range over the repeats. A count that does not vary stays a count.
Json figures_of(const std::vector<Json>& summaries) {
  Json samples = Json::object();
  for (const Json& summary : summaries) {
    collect_numbers(summary, "", samples);
    if (const double particles = summary.value("particles", 0.0); particles > 0) {
      samples["bytes_per_particle"].push_back(summary.value("peak_memory_bytes", 0.0) / particles);
    }
  }
  for (const char* end : {"seconds_per_step_low", "seconds_per_step_high"}) samples.erase(end);
  Json figures = Json::object();
  for (const auto& [name, list] : samples.items()) {
    const auto values = list.get<std::vector<double>>();
    const double spread = std::ranges::max(values) - std::ranges::min(values);
    figures[name] = spread == 0 ? list.front() : Json(median_of(values));
    figures[name + "_spread"] = spread;
  }
  add_time_interval(summaries, samples["seconds_per_step"], figures);
  return figures;
}

Json speedup(const Json& figures, const Json& baseline) {
  const double seconds = figures.value("seconds_per_step", 0.0);
  const double baseline_seconds = baseline.value("seconds_per_step", 0.0);
  return seconds > 0 && baseline_seconds > 0 ? Json(baseline_seconds / seconds) : Json();
}

/// A speed-up is supported if its interval leaves out 1. A baseline against itself has no noise, and no
/// verdict.
Json speedup_interval(const Json& figures, const Json& baseline, bool is_baseline) {
  Json columns{{"speedup_low", nullptr}, {"speedup_high", nullptr}, {"speedup_supported", nullptr}};
  if (speedup(figures, baseline).is_null()) return columns;
  const std::optional<Interval> own = time_of(figures), other = time_of(baseline);
  if (is_baseline) {
    columns["speedup_low"] = columns["speedup_high"] = 1.0;
  } else if (own && other) {
    const Interval ratio = interval_of_ratio(*other, *own);
    columns = {{"speedup_low", ratio.low},
               {"speedup_high", ratio.high},
               {"speedup_supported", ratio.low > 1 || ratio.high < 1}};
  } else {
    columns["speedup_supported"] = false;
  }
  return columns;
}

/// Every key of any of the objects, with a null value.
Json blank_of(const std::vector<Json>& objects) {
  Json blank = Json::object();
  for (const Json& object : objects) {
    for (const auto& item : object.items()) blank[item.key()] = nullptr;
  }
  return blank;
}

bool is_plain_number(const std::string& text) {
  char* end = nullptr;
  std::strtod(text.c_str(), &end);
  return *end == '\0' && text.find_first_not_of("+-.0123456789eE") == std::string::npos;
}

std::string csv_cell(const Json& value) {
  if (value.is_null()) return {};
  std::string text = value.is_string() ? value.get<std::string>() : value.dump();
  const std::size_t first = text.find_first_not_of(" \t\r\n");
  const bool is_formula =
      first != std::string::npos && std::string_view("=+-@").find(text[first]) != text.npos;
  if ((is_formula && !is_plain_number(text)) || text.starts_with('\t') || text.starts_with('\r')) {
    text.insert(0, "'");
  }
  if (text.find_first_of(",;\"\t\r\n") == std::string::npos) return text;
  return csv_quoted(text);
}

bool is_within_noise(const Json& row) { return row.value("speedup_supported", Json()) == false; }

std::string terminal_figures(const Json& row, bool with_stage_error) {
  const auto cell = [&](const char* column, const auto& format) {
    return row.contains(column) && row[column].is_number() ? format(row[column].get<double>())
                                                           : std::string("-");
  };
  const auto error = [](double value) { return fmt::format("{:.1e}", value); };
  const auto margin = [&](double high) {
    return fmt::format("{:.1f}%", 100 * (high / row["seconds_per_step"].get<double>() - 1));
  };
  std::string text = fmt::format(
      "{:>9}  {:>7}  {:>8}{}  {:>12}  {:>15}", cell("seconds_per_step", format_duration),
      cell("seconds_per_step_high", margin),
      cell("speedup", [](double value) { return fmt::format("{:.2f}x", value); }),
      is_within_noise(row) ? '?' : ' ', cell("energy_error", error), cell("reference_error", error));
  return with_stage_error ? fmt::format("{}  {:>11}", text, cell("stage_error", error)) : text;
}

std::vector<std::string> cells_of(const std::string& line) {
  std::vector<std::string> cells;
  std::istringstream stream(line);
  for (std::string cell; std::getline(stream, cell, ',');) cells.push_back(cell);
  return cells;
}

/// The energy columns by step. The first is the total.
std::map<std::string, std::vector<double>> read_energies(const std::filesystem::path& run) {
  std::ifstream file(history_path(run));
  std::string line;
  std::getline(file, line);
  const std::vector<std::string> names = cells_of(line);
  std::map<std::string, std::vector<double>> energies;
  while (std::getline(file, line)) {
    const std::vector<std::string> cells = cells_of(line);
    if (cells.size() != names.size()) continue;
    for (std::size_t i = 0; i < cells.size(); ++i) {
      if (names[i].starts_with("energy_") && names[i] != "energy_factor")
        energies[cells[0]].push_back(std::strtod(cells[i].c_str(), nullptr));
    }
  }
  if (const Json summary = run_record(run, "summary"); summary.contains("final_energies"))
    summary["final_energies"].get_to(energies[summary["steps"].dump()]);
  return energies;
}

}  // namespace

const char* name_of(Status status) {
  constexpr std::array names{"pending", "ok", "skipped", "failed"};
  return names[static_cast<std::size_t>(status)];
}

Json table_rows(const Matrix& matrix, const std::vector<Trial>& trials,
                const std::vector<Outcome>& outcomes) {
  std::vector<std::string> paths;
  for (const Axis& axis : matrix.axes) std::ranges::copy(axis.paths(), std::back_inserter(paths));
  std::vector<Json> figures, columns;
  for (std::size_t i = 0; i < trials.size(); ++i) {
    figures.push_back(outcomes[i].status == Status::ok ? figures_of(outcomes[i].summaries) : Json::object());
    columns.push_back(trials[i].job ? trials[i].job->columns : Json::object());
    columns.back().update(outcomes[i].columns);
  }
  Json blank = Json::object({{"seconds_per_step", nullptr},
                             {"seconds_per_step_spread", nullptr},
                             {"seconds_per_step_low", nullptr},
                             {"seconds_per_step_high", nullptr}});
  blank.update(blank_of(figures));
  blank.update(blank_of(columns));

  Json rows = Json::array();
  for (std::size_t i = 0; i < trials.size(); ++i) {
    const Combination& combination = trials[i].combination;
    const Outcome& outcome = outcomes[i];
    Json row = Json::object();
    for (const std::string& path : paths) row[path] = combination.settings.value(path, Json());
    row["status"] = name_of(outcome.status);
    row["reason"] = outcome.reason;
    if (combination.baseline) row["speedup"] = speedup(figures[i], figures[*combination.baseline]);
    row["reference_error"] = outcome.reference_error ? Json(*outcome.reference_error) : Json();
    for (const auto& item : blank.items()) row.emplace(item.key(), nullptr);
    row.update(figures[i]);
    row.update(columns[i]);
    row["repeats"] = outcome.summaries.size();
    row["folder"] = outcome.folder;
    if (const std::optional<std::size_t> baseline = combination.baseline)
      row.update(speedup_interval(figures[i], figures[*baseline], *baseline == i));
    rows.push_back(std::move(row));
  }
  return rows;
}

std::string csv_text(const Json& rows) {
  std::vector<std::string> cells;
  for (const auto& item : rows.front().items()) cells.push_back(csv_cell(item.key()));
  std::string text = fmt::format("{}\n", fmt::join(cells, ","));
  for (const Json& row : rows) {
    std::transform(row.begin(), row.end(), cells.begin(), csv_cell);
    text += fmt::format("{}\n", fmt::join(cells, ","));
  }
  return text;
}

std::string terminal_text(const Json& rows, const std::vector<Trial>& trials) {
  std::size_t width = 0;
  for (const Trial& trial : trials) width = std::max(width, trial.combination.label.size());
  const bool staged = rows.front().contains("stage_error");
  std::string text =
      fmt::format("{:{}}  status    per step      +/-   speedup   energy error  reference error{}\n", "",
                  width, staged ? "  stage error" : "");
  for (std::size_t i = 0; i < trials.size(); ++i) {
    const auto status = rows[i]["status"].get<std::string>();
    text += fmt::format(
        "{:{}}  {:7}  {}\n", trials[i].combination.label, width, status,
        status == "ok" ? terminal_figures(rows[i], staged) : rows[i]["reason"].get<std::string>());
  }
  if (std::any_of(rows.begin(), rows.end(), is_within_noise))
    text +=
        "? The noise does not support this speed-up: its 95% interval holds 1. Ask for more repeats or "
        "steps.\n";
  return text;
}

std::optional<double> energy_difference(const std::filesystem::path& run,
                                        const std::filesystem::path& reference) {
  const auto ours = read_energies(run);
  std::optional<double> largest;
  double scale = 0;
  for (const auto& [step, expected] : read_energies(reference)) {
    const auto found = ours.find(step);
    if (found == ours.end() || found->second.size() != expected.size()) continue;
    scale = std::max(scale, expected[0]);
    for (std::size_t i = 0; i < expected.size(); ++i) {
      largest = std::max(largest.value_or(0), std::abs(found->second[i] - expected[i]));
    }
  }
  return largest && scale > 0 ? *largest / scale : largest;
}

}  // namespace semipic::matrix
