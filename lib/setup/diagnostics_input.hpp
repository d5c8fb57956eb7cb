// Reads and writes a case's `diagnostics` list.
#pragma once

#include <vector>

#include "lib/core/problem.hpp"
#include "lib/diagnostics/request.hpp"
#include "lib/setup/input.hpp"

namespace semipic {

std::vector<DiagnosticRequest> parse_diagnostics(const Input& list, const Problem& problem);
/// With every default filled in. It parses to the same requests.
Json diagnostics_json(const std::vector<DiagnosticRequest>& requests, const Problem& problem);

}  // namespace semipic
