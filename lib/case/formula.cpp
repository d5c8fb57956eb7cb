// Checks and evaluates formulas, through muParser.
#include "lib/case/formula.hpp"

#include <fmt/format.h>
#include <muParser.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "lib/case/formula_language.hpp"
#include "lib/case/spelling.hpp"
#include "lib/core/error.hpp"

namespace semipic {
namespace {

using formula::coordinates;
using formula::define_language;

[[noreturn]] void fail(const std::string& text, const std::string& path, const std::string& cause) {
  throw BadInput(fmt::format("{}: in the formula \"{}\": {}", path, excerpt(text), cause));
}

/// Refuses what muParser would accept with another meaning than the user's, or explain badly.
void screen_formula(const std::string& text, const std::string& path) {
  if (text.size() > most_formula_characters) {
    fail(text, path, fmt::format("longer than the limit of {} characters", most_formula_characters));
  }
  if (text.find("**") != std::string::npos) fail(text, path, "write a power as a^b");
  int depth = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const auto c = static_cast<unsigned char>(text[i]);
    depth += c == '(' ? 1 : c == ')' ? -1 : 0;
    if (c > '~' || c == '"' || c == 0) fail(text, path, fmt::format("character {} is not allowed", i + 1));
    if (c == ',' && depth == 0) fail(text, path, "numbers take a decimal point, not a comma");
    if ((c == '<' || c == '>' || c == '!' || c == '=') && text[i + 1] == '=') {
      ++i;
    } else if (c == '=') {
      fail(text, path, "write a comparison as a == b");
    }
  }
}

/// In `1<x<2` the first comparison gives 0 or 1, which the second then compares.
void refuse_chained_comparison(const std::string& text, const std::string& path) {
  std::vector<int> comparisons{0};  // in the term that is open, at each depth of parentheses
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c == '(') comparisons.push_back(0);
    if (c == ')' && comparisons.size() > 1) comparisons.pop_back();
    if (std::string_view("&|?:,").find(c) != std::string_view::npos) comparisons.back() = 0;
    if (std::string_view("<>=!").find(c) == std::string_view::npos) continue;
    if (text[i + 1] == '=') ++i;
    if (++comparisons.back() > 1) fail(text, path, "comparisons do not chain; write 1<x<2 as 1<x && x<2");
  }
}

std::string cause_of(const mu::ParserError& error, const std::string& text) {
  // An unknown function is read as a variable, which a parenthesis may not follow.
  const bool call = error.GetCode() == mu::ecUNEXPECTED_PARENS && error.GetToken() == "(";
  const std::string cause = text.empty() ? "it is empty" : excerpt(error.GetMsg());
  return call ? cause + " (an unknown function, or a missing *)" : cause;
}

[[noreturn]] void fail_unknown(const std::string& name, const Constants& constants, const std::string& text,
                               const std::string& path) {
  std::vector<std::string_view> known;
  for (const auto& constant : constants) known.emplace_back(constant.first);
  known.emplace_back("pi");
  fail(text, path, fmt::format("unknown name \"{}\"; {}", excerpt(name), suggestion(name, known)));
}

enum class Allows { position, time, draws };

Formula compile(const std::string& text, const Constants& constants, const std::string& path, Allows allows) {
  Formula formula{0, text, {}, {}, path};
  for (const std::string& name : names_in_formula(text, path)) {
    const auto* const coordinate = std::find(coordinates.begin(), coordinates.end(), name);
    if (coordinate != coordinates.end()) {
      formula.uses[static_cast<int>(coordinate - coordinates.begin())] = true;
    } else if (name == "t" && allows == Allows::time) {
      if (constants.contains(name)) fail(text, path, "t is the time here; give the constant t another name");
      formula.timed = true;
    } else if (allows == Allows::draws && std::ranges::count(formula::draw_names, name) > 0) {
      if (constants.contains(name))
        fail(text, path, fmt::format("{0} is a random draw here; give the constant {0} another name", name));
      formula.random = true;
    } else if (const auto constant = constants.find(name); constant != constants.end()) {
      formula.constants.insert(*constant);
    } else if (name == "t") {
      fail(text, path, "unknown name \"t\"; only J_external, E_outside and B_outside may depend on time");
    } else {
      fail_unknown(name, constants, text, path);
    }
  }
  refuse_chained_comparison(text, path);
  double value = 0;
  try {
    value = Evaluator(formula)({});
  } catch (const mu::ParserError& error) {
    fail(text, path, cause_of(error, text));
  }
  if (formula.uses.x || formula.uses.y || formula.uses.z || formula.timed || formula.random) return formula;
  if (!std::isfinite(value)) fail(text, path, fmt::format("its value is {}, which is not finite", value));
  return {value, {}, {}, {}, path};
}

}  // namespace

struct Evaluator::Compiled {
  mu::Parser parser;
  formula::Variables variables{};
};

Evaluator::Evaluator(const Formula& formula) : value_(formula.value) {
  if (formula.uniform()) return;
  compiled_ = std::make_unique<Compiled>();
  formula::set_up(compiled_->parser, formula, compiled_->variables);
}

Evaluator::Evaluator(Evaluator&&) noexcept = default;
Evaluator::~Evaluator() = default;

double Evaluator::operator()(const Real3& position) {
  if (!compiled_) return value_;
  for (int axis = 0; axis < 3; ++axis) compiled_->variables[axis] = position[axis];
  return compiled_->parser.Eval();
}

std::vector<std::string> names_in_formula(const std::string& text, const std::string& path) {
  screen_formula(text, path);
  try {
    mu::Parser parser;
    define_language(parser);
    parser.SetExpr(text);
    std::vector<std::string> names;
    for (const auto& variable : parser.GetUsedVar()) names.push_back(variable.first);
    return names;
  } catch (const mu::ParserError& error) {
    fail(text, path, cause_of(error, text));
  }
}

Formula compile_formula(const std::string& text, const Constants& constants, const std::string& path) {
  return compile(text, constants, path, Allows::position);
}

Formula compile_timed_formula(const std::string& text, const Constants& constants, const std::string& path) {
  return compile(text, constants, path, Allows::time);
}

Formula compile_random_formula(const std::string& text, const Constants& constants, const std::string& path) {
  return compile(text, constants, path, Allows::draws);
}

Profile profile_of(const Formula& formula) {
  formula::Program program = formula::program_of(formula);
  if (program.depth > ProfileCode::deepest)
    fail(formula.text, formula.path, fmt::format("it nests more than {} terms deep", ProfileCode::deepest));
  return {formula.value, formula.text, formula.path, formula.uses, formula.timed, std::move(program.code)};
}

bool is_reserved_name(const std::string& name) {
  mu::Parser parser;
  define_language(parser);
  return parser.GetFunDef().contains(name) || parser.GetConst().contains(name) ||
         std::find(coordinates.begin(), coordinates.end(), name) != coordinates.end();
}

}  // namespace semipic
