#include "experiments/app/campaign/matrix_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "lib/case/case_changes.hpp"
#include "lib/case/input.hpp"
#include "lib/case/overrides.hpp"
#include "lib/case/spelling.hpp"
#include "lib/core/error.hpp"

namespace semipic::matrix {
namespace {

Settings parse_settings(const Input& input) {
  if (!input.is_object()) input.expected("an object of values by path");
  return input.json();
}

Axis parse_axis(const std::string& name, const Input& input) {
  const std::vector<Input> values = input.list();
  if (values.empty()) input.fail("an axis needs at least one value");
  if (values.size() > most_combinations) input.fail(fmt::format("more than {} values", most_combinations));
  Axis axis{name, {}};
  std::set<std::string> seen;
  for (const Input& value : values) {
    axis.values.push_back(value.is_object() ? value.json() : Json::object({{name, value.json()}}));
    if (!seen.insert(axis.values.back().dump()).second) {
      value.fail("this value is repeated; use \"repeats\" to run a combination several times");
    }
  }
  return axis;
}

std::vector<Axis> parse_axes(const Input& input) {
  std::vector<Axis> axes;
  std::map<std::string, std::string> axis_of_path;
  std::size_t combinations = 1;
  for (const auto& [name, values] : input.members()) {
    axes.push_back(parse_axis(name, values));
    combinations *= axes.back().values.size();
    if (combinations > most_combinations) {
      input.fail(fmt::format("more than {} combinations; split the matrix", most_combinations));
    }
    for (const std::string& path : axes.back().paths()) {
      const auto [owner, is_new] = axis_of_path.emplace(path, name);
      if (!is_new)
        values.fail(fmt::format("the axis {} also sets {}", excerpt(owner->second), excerpt(path)));
    }
  }
  return axes;
}

BaseCase read_base_case(const Input& input, const std::filesystem::path& folder) {
  if (input.is_object()) return {input.json(), folder};
  if (!input.json().is_string()) input.expected("the path of a case file, or a case");
  const std::filesystem::path file = folder / input.text();
  return {read_case_document(file), file.parent_path()};
}

/// Applies the overrides that address the matrix itself, and returns the others.
Settings apply_matrix_overrides(Json& document, const std::vector<std::string>& overrides) {
  const std::string axis_prefix = "axes.";
  const std::set<std::string> matrix_keys{"repeats", "baseline", "reference", "isolate", "frozen_at"};
  Settings others = Json::object();
  for (const std::string& assignment : overrides) {
    const Override change = split_override(assignment);
    if (matrix_keys.contains(change.path)) {
      document[change.path] = override_value(change);
    } else if (change.path.starts_with(axis_prefix)) {
      // The name of an axis may hold dots, so it is not split as a path.
      document["axes"][change.path.substr(axis_prefix.size())] = override_value(change);
    } else {
      append(others, change.path, override_value(change));
    }
  }
  return others;
}

void refuse_if_overridden(const std::string& path, const std::vector<Axis>& axes) {
  for (const Axis& axis : axes) {
    if (std::ranges::all_of(axis.values, [&](const Settings& value) { return value.contains(path); })) {
      throw BadInput(
          fmt::format("--set {0}: the axis {1} sets it; change the axis with --set 'axes.{1}=[...]'",
                      excerpt(path), excerpt(axis.name)));
    }
  }
}

std::string label_of(const Settings& settings) {
  std::string label;
  for (const auto& [path, value] : settings.items()) {
    // "strategy.sort" reads as "sort", but "grid.cells.0" must not read as "0".
    const std::string last = path.substr(path.rfind('.') + 1);
    const std::string text = value.is_string() ? value.get<std::string>() : value.dump();
    const bool is_file = path == "case" && value.is_string();
    const bool is_index = last.find_first_not_of("0123456789") == std::string::npos;
    label += fmt::format("{}{}={}", label.empty() ? "" : " ", excerpt(is_index ? path : last),
                         excerpt(is_file ? std::filesystem::path(text).stem().string() : text));
  }
  return label;
}

Combination combination_at(const Matrix& matrix, std::size_t index, std::size_t count) {
  Combination combination{.settings = matrix.settings};
  Settings varied = Json::object();
  for (const Axis& axis : matrix.axes) {
    count /= axis.values.size();
    combination.picks.push_back(index / count % axis.values.size());
    varied.update(axis.values[combination.picks.back()]);
  }
  for (const auto& [path, value] : varied.items()) append(combination.settings, path, value);
  combination.label = varied.empty() ? "the case as it is" : label_of(varied);
  return combination;
}

/// The value of `axis` that agrees with the baseline and is otherwise most like the value `pick`.
std::size_t baseline_pick(const Matrix& matrix, const Axis& axis, std::size_t pick) {
  const std::vector<std::string> paths = axis.paths();
  const auto value_of = [&](std::size_t index, const std::string& path) {
    return axis.values[index].value(path, matrix.settings.value(path, Json()));
  };
  const auto agrees = [&](std::size_t index) {
    return std::ranges::all_of(paths, [&](const std::string& path) {
      return !matrix.baseline.contains(path) || matrix.baseline[path] == value_of(index, path);
    });
  };
  if (agrees(pick)) return pick;
  std::optional<std::size_t> best;
  std::ptrdiff_t most_shared = -1;
  for (std::size_t index = 0; index < axis.values.size(); ++index) {
    if (!agrees(index)) continue;
    const std::ptrdiff_t shared = std::ranges::count_if(
        paths, [&](const std::string& path) { return value_of(index, path) == value_of(pick, path); });
    if (shared > most_shared) std::tie(best, most_shared) = std::pair(index, shared);
  }
  if (!best) throw BadInput(fmt::format("baseline: no value of the axis {} matches it", excerpt(axis.name)));
  return *best;
}

std::size_t baseline_index(const Matrix& matrix, const Combination& combination) {
  std::size_t index = 0;
  for (std::size_t a = 0; a < matrix.axes.size(); ++a) {
    const Axis& axis = matrix.axes[a];
    index = index * axis.values.size() + baseline_pick(matrix, axis, combination.picks[a]);
  }
  return index;
}

Settings parse_baseline(const Input& input, const std::vector<Axis>& axes) {
  std::vector<std::string> paths;
  for (const Axis& axis : axes) std::ranges::copy(axis.paths(), std::back_inserter(paths));
  if (paths.empty() && !parse_settings(input).empty()) input.fail("the matrix has no axes");
  input.object(Names(paths.begin(), paths.end()));
  return input.json();
}

}  // namespace

void append(Settings& settings, const std::string& path, const Json& value) {
  settings.erase(path);
  settings[path] = value;
}

std::vector<std::string> Axis::paths() const {
  std::vector<std::string> found;
  for (const Settings& value : values) {
    for (const auto& item : value.items()) {
      if (std::ranges::find(found, item.key()) == found.end()) found.push_back(item.key());
    }
  }
  return found;
}

Matrix parse_matrix(Json document, const std::filesystem::path& file,
                    const std::vector<std::string>& overrides) {
  const Names keys{"name",    "case",     "set",       "axes",    "measure",  "quantities",
                   "repeats", "baseline", "reference", "isolate", "frozen_at"};
  if (const auto axes = Input(document).object(keys).find("axes"); axes && !axes->is_object()) {
    axes->expected("an object of lists");
  }
  const Settings changes = apply_matrix_overrides(document, overrides);
  const InputObject input = Input(document).object(keys);

  Matrix matrix{.name = file.stem(), .folder = file.parent_path()};
  if (const auto name = input.find("name")) matrix.name = name->text();
  if (const auto set = input.find("set")) matrix.settings = parse_settings(*set);
  for (const char* key : {"measure", "quantities"}) {
    if (const auto value = input.find(key)) append(matrix.settings, key, value->json());
  }
  if (const auto axes = input.find("axes")) matrix.axes = parse_axes(*axes);
  const auto names_each_case = [](const Axis& axis) {
    return std::ranges::all_of(axis.values, [](const Settings& value) { return value.contains("case"); });
  };
  if (input.find("case") || std::ranges::none_of(matrix.axes, names_each_case)) {
    BaseCase base = read_base_case(input.at("case"), matrix.folder);
    matrix.base_case = std::move(base.document);
    matrix.case_folder = base.folder;
  }
  if (const auto repeats = input.find("repeats")) matrix.repeats = repeats->count(1, most_repeats);
  if (const auto baseline = input.find("baseline")) matrix.baseline = parse_baseline(*baseline, matrix.axes);
  if (const auto step = input.find("frozen_at")) matrix.frozen_at = step->count(0);
  if (const auto reference = input.find("reference"); reference && !reference->is_word("auto")) {
    matrix.reference = reference->boolean();
  }
  if (const auto isolate = input.find("isolate")) matrix.isolate = isolate->boolean();
  for (const auto& [path, value] : changes.items()) {
    refuse_if_overridden(path, matrix.axes);
    append(matrix.settings, path, value);
  }
  matrix.overrides = changes;
  return matrix;
}

BaseCase base_case_of(const Matrix& matrix, const Settings& settings) {
  if (!settings.contains("case")) return {matrix.base_case, matrix.case_folder};
  return read_base_case(Input(settings["case"], "case"), matrix.folder);
}

CaseChanges case_changes_of(const Settings& settings) {
  CaseChanges changes;
  for (const auto& [path, value] : settings.items()) {
    if (path != "case" && std::ranges::count(launch_paths, path) == 0) changes.emplace_back(path, value);
  }
  return changes;
}

std::vector<Combination> expand(const Matrix& matrix) {
  std::size_t count = 1;
  for (const Axis& axis : matrix.axes) count *= axis.values.size();
  std::vector<Combination> combinations;
  for (std::size_t index = 0; index < count; ++index) {
    Combination combination = combination_at(matrix, index, count);
    if (!matrix.baseline.empty()) combination.baseline = baseline_index(matrix, combination);
    combinations.push_back(std::move(combination));
  }
  return combinations;
}

}  // namespace semipic::matrix
