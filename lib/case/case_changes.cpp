// What a change by path means to a case beyond the assignment itself.
#include "lib/case/case_changes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "lib/case/automatic.hpp"
#include "lib/case/constant_uses.hpp"
#include "lib/case/overrides.hpp"
#include "lib/case/spelling.hpp"
#include "lib/core/error.hpp"

namespace semipic {
namespace {

bool changes_how_it_runs(const std::string& path) {
  const std::string section = path.substr(0, path.find('.'));
  return section == "strategy" || section == "solver" || section == "parallel";
}

/// Constants have free names, so a misspelt one would be added and then change nothing.
void refuse_if_misspelt(const std::string& name, const Json& constants, const Json& document) {
  if (!constants.is_object() || constants.empty() || constants.contains(name)) return;
  if (!is_plain_name(name) || detail::mentions(document, name)) return;
  std::vector<std::string_view> names;
  for (auto constant = constants.begin(); constant != constants.end(); ++constant) {
    names.emplace_back(constant.key());
  }
  throw BadInput(fmt::format("constants.{}: the case has no such constant, and no formula uses it; {}",
                             excerpt(name), suggestion(name, names)));
}

}  // namespace

Json read_case_document(const std::filesystem::path& file) {
  Json document = read_json_file(file);
  if (document.contains("input") && document.contains("summary")) return std::move(document["input"]);
  return document;
}

void change_case(Json& document, const CaseChanges& changes) {
  constexpr std::string_view prefix = "constants.";
  const Json constants = document.contains("constants") ? document["constants"] : Json();
  for (const auto& [path, value] : changes) {
    if (changes_how_it_runs(path)) reopen_automatic(document);
    set_path(document, path, value);
  }
  for (const auto& [path, value] : changes) {
    if (path.starts_with(prefix)) refuse_if_misspelt(path.substr(prefix.size()), constants, document);
  }
}

}  // namespace semipic
