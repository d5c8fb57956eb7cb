#include "lib/case/physics_changes.hpp"

#include <fmt/format.h>

#include <filesystem>
#include <nlohmann/json.hpp>

#include "lib/case/case.hpp"

namespace semipic {
namespace {

/// Reduces a resolved input to what a resumed run may not change, by the rules of the case's schema.
class Physics {
 public:
  Physics(const Json& schema, Json input)
      : schema_(schema), constants_(input.at("constants")), kept_(std::move(input)) {
    // The folders may have moved to another machine.
    Json& start = kept_["initial_state"];
    Json& file = start.is_object() ? start["file"] : start;
    file = file.is_string() ? std::filesystem::path(file.get<std::string>()).filename().string() : "";
    reduce(kept_, schema);
    kept_["constants"] = used_;
  }

  const Json& json() const { return kept_; }

 private:
  /// A rule that is for another type of value leaves it alone.
  void reduce(Json& value, const Json& rule) {
    if (value.is_number()) return;
    if (const auto link = rule.find("$ref"); link != rule.end()) {
      if (link->get<std::string>().ends_with("profile") && value.is_string())
        note_constants(value.get<std::string>());
      reduce(value, schema_.at(Json::json_pointer(link->get<std::string>().substr(1))));
    }
    if (rule.contains("anyOf")) {
      for (const Json& branch : rule["anyOf"]) reduce(value, branch);
    }
    if (value.is_array() && rule.contains("items")) {
      for (Json& item : value) reduce(item, rule["items"]);
    }
    if (value.is_object() && rule.contains("properties")) reduce_object(value, rule["properties"]);
  }

  /// A key that was added after the input was written takes its default.
  void reduce_object(Json& object, const Json& rules) {
    for (const auto& [name, rule] : rules.items()) {
      if (rule.value("resumable", false)) {
        object.erase(name);
        continue;
      }
      const Json fallback = rule.contains("properties") ? Json::object() : rule.value("default", Json());
      if (!object.contains(name) && !fallback.is_null()) object[name] = fallback;
      if (object.contains(name)) reduce(object[name], rule);
    }
  }

  void note_constants(const std::string& formula) {
    for (const std::string& name : names_in_formula(formula, "")) {
      if (constants_.contains(name)) used_[name] = constants_[name];
    }
  }

  const Json& schema_;
  Json constants_;
  Json kept_;
  Json used_ = Json::object();
};

std::string brief(const Json& value) {
  constexpr std::size_t longest = 60;
  const std::string text = value.is_null() ? "absent" : value.dump(-1, ' ', true);
  return text.size() > longest ? text.substr(0, longest) + "..." : text;
}

/// Adds a phrase for each of the first few keys at which two values differ.
void find_changes(const Json& was, const Json& now, const std::string& path,
                  std::vector<std::string>& changes) {
  constexpr std::size_t most_changes = 5;
  if (changes.size() == most_changes || was == now) return;
  const std::string prefix = path.empty() ? "" : path + ".";
  if (was.is_object() && now.is_object()) {
    for (const auto& [key, value] : was.items()) {
      find_changes(value, now.contains(key) ? now[key] : Json(), prefix + key, changes);
    }
    for (const auto& [key, value] : now.items()) {
      if (!was.contains(key)) find_changes(Json(), value, prefix + key, changes);
    }
  } else if (was.is_array() && now.is_array() && was.size() == now.size()) {
    for (std::size_t i = 0; i < was.size(); ++i)
      find_changes(was[i], now[i], prefix + std::to_string(i), changes);
  } else {
    changes.push_back(fmt::format("{} was {} and is now {}", path, brief(was), brief(now)));
  }
}

}  // namespace

std::vector<std::string> physics_changes(Json was, Json now) {
  std::vector<std::string> changes;
  const Json schema = case_schema();
  find_changes(Physics(schema, std::move(was)).json(), Physics(schema, std::move(now)).json(), "", changes);
  return changes;
}

}  // namespace semipic
