// Where a case's document uses its constants, and so whether a new value of one can take effect.
#pragma once

#include <string>
#include <vector>

#include "lib/case/case_changes.hpp"

namespace semipic::detail {

inline constexpr const char* fixed_constants = "fixed_constants";

/// True if a string anywhere in `value` has `name` as a whole word.
bool mentions(const Json& value, const std::string& name);
/// True if a formula outside `constants`, or one in `elsewhere`, depends on the constant.
bool uses_constant(const Json& document, const std::string& name, const Json& elsewhere);
/// The constants to which a change gives a value, however its path is spelt.
std::vector<std::string> constants_set_by(const std::string& path, const Json& value);

/// Those that the document lists as fixed, and those in its uniform formulas, which resolving it will fix.
std::vector<std::string> constants_to_fix(const Json& document);
/// Throws BadInput for a new value of a constant that is fixed, or that nothing uses, unless a change uses
/// it.
void refuse_unused_constants(const Json& document, const CaseChanges& changes);

}  // namespace semipic::detail
