// Walks a dotted path through a document and assigns at its end.
#include "lib/case/overrides.hpp"

#include <fmt/format.h>

#include <charconv>
#include <nlohmann/json.hpp>
#include <optional>

#include "lib/case/json_text.hpp"
#include "lib/case/spelling.hpp"
#include "lib/core/error.hpp"

namespace semipic {
namespace {

std::optional<std::size_t> as_index(const std::string& step) {
  std::size_t index = 0;
  const auto [end, error] = std::from_chars(step.data(), step.data() + step.size(), index);
  if (error != std::errc{} || end != step.data() + step.size()) return std::nullopt;
  return index;
}

/// A vector that a case leaves at its default, or gives as one value for all axes, still has three items.
void spell_out_vector(Json& node, std::string_view path) {
  const std::string_view key = path.substr(path.rfind('.') + 1);
  const bool zero_by_default =
      key == "E" || key == "B" || key == "A" || key == "B_external" || key == "drift";
  if (node.is_null() && (zero_by_default || key == "thermal_speed")) node = Json::array({0, 0, 0});
  if (node.is_primitive() && key == "thermal_speed") node = Json::array({node, node, node});
}

class Assignment {
 public:
  Assignment(const std::string& path, const Json& value) : path_(path), value_(value) {}

  /// `node` is what the first `start` characters of the path lead to.
  void apply(Json& node, std::size_t start = 0, std::size_t depth = 0) const {
    if (start > path_.size()) {
      node = value_;
      return;
    }
    const std::string step = path_.substr(start, path_.find('.', start) - start);
    if (step.empty()) fail("the path has an empty part");
    if (depth == most_nesting) fail(fmt::format("the path has more than {} parts", most_nesting));
    const std::string parent = start == 0 ? "the file" : excerpt(path_.substr(0, start - 1));
    if (start > 0 && as_index(step)) spell_out_vector(node, std::string_view(path_).substr(0, start - 1));
    if (parent == "initial_state" && node.is_string()) node = Json::object({{"file", node}});
    for (Json* child : node.is_array() ? items(node, step, parent) : member(node, step, parent)) {
      apply(*child, start + step.size() + 1, depth + 1);
    }
  }

 private:
  std::vector<Json*> items(Json& list, const std::string& step, const std::string& parent) const {
    std::vector<Json*> chosen;
    const std::optional<std::size_t> index = as_index(step);
    for (std::size_t i = 0; i < list.size(); ++i) {
      const bool named = !index && list[i].contains("name") && list[i]["name"] == step;
      if (step == "*" || index == i || named) chosen.push_back(&list[i]);
    }
    if (chosen.empty()) {
      fail(fmt::format("{} is a list of {}, with no item {}; give an index from 0, a name or *", parent,
                       list.size(), excerpt(step)));
    }
    return chosen;
  }

  std::vector<Json*> member(Json& node, const std::string& step, const std::string& parent) const {
    if (!node.contains(step) && (step == "*" || as_index(step))) {
      fail(fmt::format("{} is not given as a list; set the whole of it", parent));
    }
    if (!node.is_object() && !node.is_null()) fail(parent + " is a single value, with no keys");
    return {&node[step]};
  }

  [[noreturn]] void fail(const std::string& reason) const {
    throw BadInput(fmt::format("cannot set {}: {}", excerpt(path_), reason));
  }

  const std::string& path_;
  const Json& value_;
};

}  // namespace

void set_path(Json& document, const std::string& path, const Json& value) {
  Assignment(path, value).apply(document);
}

Override split_override(const std::string& assignment) {
  const std::size_t equals = assignment.find('=');
  if (equals == std::string::npos) {
    throw BadInput(fmt::format("--set {}: expected PATH=VALUE, such as time.steps=10", excerpt(assignment)));
  }
  return {assignment.substr(0, equals), assignment.substr(equals + 1)};
}

Json override_value(const Override& change) {
  const std::string origin = "--set " + excerpt(change.path);
  // Only a list or an object may hold comments, so that `1 // 2` stays text.
  const bool is_structured = change.value.find_first_of("[{") == change.value.find_first_not_of(" \t\r\n");
  Json value = is_structured ? detail::parse_json_if_well_formed(change.value, origin)
                             : Json::parse(change.value, nullptr, false);
  if (!value.is_discarded()) return value;
  Json text = change.value;
  try {
    static_cast<void>(text.dump());
  } catch (const Json::type_error&) {
    throw BadInput(origin + ": the value is not UTF-8 text");
  }
  return text;
}

void apply_overrides(Json& document, const std::vector<std::string>& assignments) {
  for (const std::string& assignment : assignments) {
    const Override change = split_override(assignment);
    set_path(document, change.path, override_value(change));
  }
}

}  // namespace semipic
