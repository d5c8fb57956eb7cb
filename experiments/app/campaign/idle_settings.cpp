#include "experiments/app/campaign/idle_settings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "lib/case/constant_uses.hpp"
#include "lib/case/overrides.hpp"
#include "lib/case/spelling.hpp"
#include "lib/core/error.hpp"

namespace semipic::matrix {
namespace {

/// The value with a mark, which no file can hold, for each of its leaves. Names stay, since paths use them.
Json marked(Json value) {
  if (value.is_primitive()) return value.is_null() ? value : Json::binary({});
  for (auto item = value.begin(); item != value.end(); ++item) {
    if (value.is_array() || item.key() != "name") *item = marked(*item);
  }
  return value;
}

bool has_mark(const Json& value) {
  return value.is_binary() || (value.is_structured() && std::any_of(value.begin(), value.end(), has_mark));
}

std::string section_of(const std::string& path) { return path.substr(0, path.find('.')); }

/// The path of the later change after which nothing of the change `index` is left; empty if something is.
std::string overwriter(const Json& document, const CaseChanges& changes, std::size_t index) {
  const auto& [path, value] = changes[index];
  const std::string section = section_of(path);
  const Json mark = marked(value);
  if (path.ends_with(".name") || (path == "initial_state" && value.is_string()) || !has_mark(mark)) return {};
  Json part = Json::object();
  if (document.contains(section)) part[section] = document[section];
  for (std::size_t i = 0; i < changes.size(); ++i) {
    if (section_of(changes[i].first) != section) continue;
    set_path(part, changes[i].first, i == index ? mark : changes[i].second);
    if (i > index && !has_mark(part)) return changes[i].first;
  }
  return {};
}

/// What has been seen of each setting, over the combinations so far.
class Effects {
 public:
  explicit Effects(const Matrix& matrix) : matrix_(matrix) {}

  void add(const Combination& combination) {
    Settings varied = Json::object();
    for (std::size_t axis = 0; axis < matrix_.axes.size(); ++axis)
      varied.update(matrix_.axes[axis].values[combination.picks[axis]]);
    Json document = base_case_of(matrix_, combination.settings).document;
    const CaseChanges changes = case_changes_of(combination.settings);
    for (std::size_t index = 0; index < changes.size(); ++index) {
      const std::string& path = changes[index].first;
      if (!varied.contains(path) && !matrix_.overrides.contains(path)) continue;
      const std::string later = overwriter(document, changes, index);
      if (varied.contains(path) && !later.empty()) {
        throw BadInput(
            fmt::format("axes: {} cannot take effect, since {} overwrites it (in the combination {})",
                        excerpt(path), excerpt(later), combination.label));
      }
      note("--set " + path,
           varied.contains(later) ? fmt::format("an axis overwrites it, by setting {}", excerpt(later)) : "");
    }
    CaseChanges all;
    for (const auto& [path, value] : combination.settings.items()) all.emplace_back(path, value);
    if (document.contains(detail::fixed_constants)) detail::refuse_unused_constants(document, all);
    note_constants(matrix_.overrides, document, combination.settings);
    change_case(document, changes);
    Json launch = Json::array();
    for (const std::string_view path : launch_paths)
      launch.push_back(combination.settings.value(std::string(path), Json()));
    note_constants(varied, document, launch);
  }

  void refuse_the_idle() const {
    for (const auto& [setting, reason] : reasons_) {
      if (!reason.empty())
        throw BadInput(fmt::format("{} cannot take effect, since {}", excerpt(setting), reason));
    }
  }

 private:
  /// One combination in which it takes effect clears a setting.
  void note(const std::string& setting, const std::string& reason) {
    if (const auto [known, is_new] = reasons_.emplace(setting, reason); !is_new && reason.empty())
      known->second.clear();
  }

  void note_constants(const Settings& settings, const Json& document, const Json& elsewhere) {
    for (const auto& [path, value] : settings.items()) {
      for (const std::string& name : detail::constants_set_by(path, value))
        note("constants." + name,
             detail::uses_constant(document, name, elsewhere) ? "" : "no formula of the case uses it");
    }
  }

  const Matrix& matrix_;
  std::map<std::string, std::string> reasons_;
};

}  // namespace

void refuse_idle_settings(const Matrix& matrix, const std::vector<Combination>& combinations) {
  Effects effects(matrix);
  for (const Combination& combination : combinations) effects.add(combination);
  effects.refuse_the_idle();
}

}  // namespace semipic::matrix
