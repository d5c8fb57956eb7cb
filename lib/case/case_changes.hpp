// A case as its file gives it, and as `--set` or a matrix then changes it.
#pragma once

#include <filesystem>
#include <string>
#include <utility>
#include <vector>

#include "lib/case/json_file.hpp"

namespace semipic {

/// Values by dotted path, in the order in which they apply.
using CaseChanges = std::vector<std::pair<std::string, Json>>;

/// The document of a case file, or the `input` of a run.json.
Json read_case_document(const std::filesystem::path& file);
/// Throws BadInput for a path that leads nowhere, and for a misspelt constant.
void change_case(Json& document, const CaseChanges& changes);

}  // namespace semipic
