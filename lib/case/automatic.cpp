// Reads and writes a case's `chosen_by_auto`: an object of values by dotted path.
#include "lib/case/automatic.hpp"

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "lib/case/input.hpp"

namespace semipic {
namespace {

/// The keys whose default is `auto` and which a run decides.
constexpr std::array<std::string_view, 12> decided_paths{"strategy.backend",
                                                         "strategy.sort",
                                                         "strategy.deposit",
                                                         "strategy.solver",
                                                         "solver.restart",
                                                         "solver.inner_precision",
                                                         "solver.tolerance",
                                                         "solver.preconditioner",
                                                         "parallel.transport",
                                                         "parallel.halo_transport",
                                                         "parallel.particle_transport",
                                                         "parallel.reduction_transport"};

Json::json_pointer pointer_to(std::string path) {
  std::ranges::replace(path, '.', '/');
  return Json::json_pointer("/" + path);
}

Json value_at(const Json& document, const std::string& path) {
  const Json::json_pointer pointer = pointer_to(path);
  return document.contains(pointer) ? document.at(pointer) : Json("auto");
}

/// Once one noted value has been edited, the strategy is the editor's, and the note says nothing.
Json valid_note(const Json& document) {
  if (!document.contains(chosen_by_auto)) return Json::object();
  const Json& note = document.at(chosen_by_auto);
  Input(note, chosen_by_auto).object({decided_paths.begin(), decided_paths.end()});
  for (const auto& item : note.items()) {
    if (value_at(document, item.key()) != item.value()) return Json::object();
  }
  return note;
}

}  // namespace

std::vector<std::string> automatic_paths(const Json& document) {
  const Json note = valid_note(document);
  std::vector<std::string> paths;
  for (const std::string_view name : decided_paths) {
    const std::string path(name);
    if (note.contains(path) || value_at(document, path) == "auto") paths.push_back(path);
  }
  return paths;
}

void note_automatic(Json& document, const std::vector<std::string>& paths) {
  for (const std::string& path : paths) {
    if (const Json value = value_at(document, path); value != "auto") document[chosen_by_auto][path] = value;
  }
}

void reopen_automatic(Json& document) {
  if (!document.contains(chosen_by_auto)) return;
  const Json note = valid_note(document);
  for (const auto& item : note.items()) {
    if (item.value() != "auto") document.at(pointer_to(item.key())) = "auto";
  }
  document.erase(chosen_by_auto);
}

}  // namespace semipic
