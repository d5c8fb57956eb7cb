// A resolved case notes which of its values `auto` chose, so that a change of strategy can choose them again.
#pragma once

#include <string>
#include <vector>

#include "lib/case/json_file.hpp"

namespace semipic {

inline constexpr const char* chosen_by_auto = "chosen_by_auto";

/// The paths that a case leaves to `auto`, or notes as its choices. Throws BadInput for a faulty note.
std::vector<std::string> automatic_paths(const Json& document);
/// Notes the values at those of `paths` that have been decided.
void note_automatic(Json& document, const std::vector<std::string>& paths);
/// Turns the noted values back into `auto`, and drops the note.
void reopen_automatic(Json& document);

}  // namespace semipic
