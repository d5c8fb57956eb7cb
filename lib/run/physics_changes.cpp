#include "lib/run/physics_changes.hpp"

#include <fmt/format.h>

#include <filesystem>
#include <nlohmann/json.hpp>

#include "lib/case/formula.hpp"

namespace semipic {
namespace {

/// Adds the constants that the formulas in `value` use.
void find_constants(const Json& value, const Json& all, Json& used) {
  if (value.is_string()) {
    for (const std::string& name : names_in_formula(value.get<std::string>(), "")) {
      if (all.contains(name)) used[name] = all[name];
    }
  }
  if (!value.is_structured()) return;
  for (const Json& member : value) find_constants(member, all, used);
}

/// The part of a resolved input that a resumed run may not change.
Json physics_of(Json input) {
  Json physics{{"time", {{"dt", input.at("time").at("dt")}, {"theta", input.at("time").at("theta")}}}};
  for (const char* key : {"grid", "shape", "smoothing", "fields", "species", "seed"}) {
    physics[key] = std::move(input.at(key));
  }
  // The folders may have moved to another machine.
  physics["initial_state"] = std::filesystem::path(input.value("initial_state", "")).filename().string();
  Json used = Json::object();
  find_constants(physics["fields"], input.at("constants"), used);
  for (const Json& species : physics["species"]) {
    for (const char* key : {"density", "drift", "thermal_speed"}) {
      if (species.contains(key)) find_constants(species[key], input.at("constants"), used);
    }
  }
  physics["constants"] = used;
  return physics;
}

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
  find_changes(physics_of(std::move(was)), physics_of(std::move(now)), "", changes);
  return changes;
}

}  // namespace semipic
