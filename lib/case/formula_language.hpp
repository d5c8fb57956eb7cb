// Teaches muParser the language of our formulas.
#pragma once

#include <muParser.h>

#include <array>

#include "lib/case/formula.hpp"

namespace semipic::formula {

inline constexpr std::array<const char*, 3> coordinates{"x", "y", "z"};
inline constexpr std::array<std::string_view, draw_count> draw_names{"u1", "u2", "u3", "u4",
                                                                     "n1", "n2", "n3", "n4"};
/// Numbered as in Instruction::index.
using Variables = std::array<double, first_draw + draw_count>;

/// The functions, and pi.
void define_language(mu::Parser& parser);
/// The same, with a formula's constants and text. The parser keeps the address of `variables`.
void set_up(mu::Parser& parser, const Formula& formula, Variables& variables);

}  // namespace semipic::formula
