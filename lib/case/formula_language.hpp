// Teaches muParser the language of our formulas.
#pragma once

#include <muParser.h>

#include <array>

#include "lib/case/formula.hpp"

namespace semipic::formula {

inline constexpr std::array<const char*, 3> coordinates{"x", "y", "z"};

/// The functions, and pi.
void define_language(mu::Parser& parser);
/// The same, with a formula's constants and text. The parser reads the coordinates from `position`, and t
/// from `time`.
void set_up(mu::Parser& parser, const Formula& formula, Real3& position, double& time);

}  // namespace semipic::formula
