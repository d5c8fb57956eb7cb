#include "lib/case/constant_uses.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "lib/case/spelling.hpp"
#include "lib/core/error.hpp"

namespace semipic::detail {
namespace {

using Words = std::set<std::string>;

Words words_in(const std::string& text) {
  Words words;
  std::string word;
  for (const char letter : text + ' ') {
    if (is_plain_name(std::string_view(&letter, 1))) {
      word += letter;
    } else {
      words.insert(std::exchange(word, {}));
    }
  }
  return words;
}

/// Calls `visit` with the words of each string that may be a formula.
template <class Visit>
void for_each_formula(const Json& value, const Visit& visit) {
  static const Words no_formulas{"name", "$schema", "initial_state", "positions_from", fixed_constants};
  if (value.is_string()) visit(words_in(value.get<std::string>()));
  if (!value.is_structured()) return;
  for (auto item = value.begin(); item != value.end(); ++item) {
    if (value.is_array() || !no_formulas.contains(item.key())) for_each_formula(*item, visit);
  }
}

const Json& section_of(const Json& document, const char* key) {
  static const Json none = Json::object();
  const auto found = document.find(key);
  return found != document.end() && found->is_structured() ? *found : none;
}

bool is_fixed(const Json& document, const std::string& name) {
  const Json& listed = section_of(document, fixed_constants);
  return std::find(listed.begin(), listed.end(), name) != listed.end();
}

}  // namespace

bool mentions(const Json& value, const std::string& name) {
  if (value.is_string()) return words_in(value.get<std::string>()).contains(name);
  return value.is_structured() &&
         std::any_of(value.begin(), value.end(), [&](const Json& item) { return mentions(item, name); });
}

bool uses_constant(const Json& document, const std::string& name, const Json& elsewhere) {
  Words used;
  const auto note = [&](Words words) { used.merge(words); };
  for_each_formula(elsewhere, note);
  for (const auto& [key, value] : document.items()) {
    if (key != "constants" && key != "name" && key != fixed_constants) for_each_formula(value, note);
  }
  for (std::size_t known = 0; known != used.size();) {
    known = used.size();
    for (const auto& [constant, definition] : section_of(document, "constants").items()) {
      if (used.contains(constant)) for_each_formula(definition, note);
    }
  }
  return used.contains(name);
}

std::vector<std::string> constants_set_by(const std::string& path, const Json& value) {
  constexpr std::string_view prefix = "constants.";
  if (path.starts_with(prefix)) return {path.substr(prefix.size())};
  std::vector<std::string> names;
  if (path != "constants" || !value.is_object()) return names;
  for (const auto& item : value.items()) names.push_back(item.key());
  return names;
}

std::vector<std::string> constants_to_fix(const Json& document) {
  Words folded;
  for_each_formula(document, [&](Words words) {
    const bool timed = words.contains("t") && !section_of(document, "constants").contains("t");
    if (!timed && !words.contains("x") && !words.contains("y") && !words.contains("z")) folded.merge(words);
  });
  std::vector<std::string> names;
  for (const auto& constant : section_of(document, "constants").items()) {
    if (folded.contains(constant.key()) || is_fixed(document, constant.key()))
      names.push_back(constant.key());
  }
  std::ranges::sort(names);
  return names;
}

void refuse_unused_constants(const Json& document, const CaseChanges& changes) {
  const Json& constants = section_of(document, "constants");
  Json values = Json::array();
  for (const auto& change : changes) values.push_back(change.second);
  for (const auto& [path, value] : changes) {
    for (const std::string& name : constants_set_by(path, value)) {
      if (!constants.contains(name) || constants[name] == (path == "constants" ? value[name] : value))
        continue;
      if (mentions(values, name) || (!is_fixed(document, name) && uses_constant(document, name, {})))
        continue;
      throw BadInput(
          fmt::format("constants.{}: a new value cannot take effect, since {}; a run.json holds numbers "
                      "where its case had formulas, so change the case file or set those keys",
                      excerpt(name),
                      is_fixed(document, name) ? "the file's numbers were worked out from the old one"
                                               : "no formula uses it"));
    }
  }
}

}  // namespace semipic::detail
