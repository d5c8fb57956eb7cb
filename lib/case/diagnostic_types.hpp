// The types of diagnostic that the case format itself has, each with its own keys.
#pragma once

#include "lib/case/keys.hpp"

namespace semipic::detail {

struct DiagnosticType {
  std::string_view name, summary;
  DiagnosticRequest blank;  ///< before its keys are read
  Keys<DiagnosticRequest> keys;
};

/// `problem` outlives the result.
std::vector<DiagnosticType> standard_diagnostics(const Problem& problem);
/// The name of the one that a request without a recipe asks for.
std::string_view standard_type_of(const DiagnosticRequest& request);

}  // namespace semipic::detail
