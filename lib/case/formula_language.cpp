// The functions are defined here, since muParser's own set and its pi differ between versions.
#include "lib/case/formula_language.hpp"

#include <algorithm>
#include <map>
#include <numbers>
#include <stdexcept>

#include "lib/core/formula_program.hpp"

namespace semipic::formula {
namespace {

double negate(double v) { return -v; }
double keep(double v) { return v; }
double least(const double* values, int count) { return *std::min_element(values, values + count); }
double greatest(const double* values, int count) { return *std::max_element(values, values + count); }

template <class Function>
struct Named {
  const char* name;
  Function* function;
  Op op;
};

#define SEMIPIC_ENTRY(name, function) {#name, function, Op::name},
constexpr Named<double(double)> unary[] = {SEMIPIC_UNARY_FUNCTIONS(SEMIPIC_ENTRY)};
constexpr Named<double(double, double)> binary[] = {SEMIPIC_BINARY_FUNCTIONS(SEMIPIC_ENTRY)};
#undef SEMIPIC_ENTRY

/// Rewrites muParser's own instructions.
class Translator {
 public:
  explicit Translator(const Variables& variables) : variables_(variables) {}

  void take(const mu::SToken& token) {
    switch (token.Cmd) {
      case mu::cmVAL:
        return push({Op::number, 0, token.Val.data2});
      case mu::cmVAR:
        return push_coordinate(token);
      case mu::cmVARMUL:
        push_coordinate(token);
        push({Op::number, 0, token.Val.data}), join(Op::multiply);
        return push({Op::number, 0, token.Val.data2}), join(Op::add);
      case mu::cmVARPOW2:
      case mu::cmVARPOW3:
      case mu::cmVARPOW4:
        push_coordinate(token);
        for (int power = mu::cmVARPOW2; power <= token.Cmd; ++power)
          push_coordinate(token), join(Op::multiply);
        return;
      case mu::cmIF:
        return open_jump(Op::jump_unless);
      case mu::cmELSE:
        close_jump(1);
        return open_jump(Op::jump);
      case mu::cmENDIF:
        return close_jump(0);
      case mu::cmFUNC:
        return call(token);
      default:
        return join(operator_of(token.Cmd));
    }
  }

  const Program& program() const { return program_; }

 private:
  void push(const Instruction& instruction) {
    program_.code.push_back(instruction);
    program_.depth = std::max(program_.depth, ++depth_);
  }
  void push_coordinate(const mu::SToken& token) {
    push({Op::coordinate, static_cast<int>(token.Val.ptr - variables_.data())});
  }
  void join(Op op) {
    program_.code.push_back({op});
    --depth_;
  }
  /// What follows has neither the condition nor the first branch's value on its stack.
  void open_jump(Op op) {
    open_.push_back(program_.code.size());
    join(op);
  }
  void close_jump(int ahead) {
    program_.code[open_.back()].index = static_cast<int>(program_.code.size()) + ahead;
    open_.pop_back();
  }

  void call(const mu::SToken& token) {
    const auto is = [&](auto* function) {
      return token.Fun.cb._pRawFun == reinterpret_cast<mu::erased_fun_type>(function);
    };
    if (is(keep)) return;
    if (is(negate)) return program_.code.push_back({Op::negate});
    if (is(power)) return join(Op::power);
    for (const auto& one : unary) {
      if (is(one.function)) return program_.code.push_back({one.op});
    }
    for (const auto& one : binary) {
      if (is(one.function)) return join(one.op);
    }
    if (!is(least) && !is(greatest))
      throw std::logic_error("a formula calls a function that has no instruction");
    for (int more = 1; more < -token.Fun.argc; ++more) join(is(least) ? Op::min : Op::max);
  }

  static Op operator_of(mu::ECmdCode code) {
    static const std::map<mu::ECmdCode, Op> operators{
        {mu::cmADD, Op::add},  {mu::cmSUB, Op::subtract}, {mu::cmMUL, Op::multiply}, {mu::cmDIV, Op::divide},
        {mu::cmLT, Op::less},  {mu::cmLE, Op::at_most},   {mu::cmGT, Op::greater},   {mu::cmGE, Op::at_least},
        {mu::cmEQ, Op::equal}, {mu::cmNEQ, Op::unequal},  {mu::cmLAND, Op::both},    {mu::cmLOR, Op::either}};
    return operators.at(code);
  }

  const Variables& variables_;
  Program program_;
  int depth_ = 0;
  std::vector<std::size_t> open_;  ///< jumps whose targets are still to come
};

}  // namespace

void define_language(mu::Parser& parser) {
  parser.ClearFun();
  parser.ClearConst();
  for (const auto& one : unary) parser.DefineFun(one.name, one.function);
  for (const auto& one : binary) parser.DefineFun(one.name, one.function);
  parser.DefineInfixOprt("-", negate);
  parser.DefineInfixOprt("+", keep);
  parser.DefineFun("min", least);
  parser.DefineFun("max", greatest);
  parser.DefineConst("pi", std::numbers::pi);
}

void set_up(mu::Parser& parser, const Formula& formula, Variables& variables) {
  define_language(parser);
  for (const auto& [name, value] : formula.constants) parser.DefineConst(name, value);
  for (int axis = 0; axis < 3; ++axis) parser.DefineVar(coordinates[axis], &variables[axis]);
  if (formula.timed) parser.DefineVar("t", &variables[3]);
  for (int draw = 0; formula.random && draw < draw_count; ++draw)
    parser.DefineVar(std::string(draw_names[draw]), &variables[first_draw + draw]);
  // The optimiser truncates constant operands of && and || to integers, which makes 0.5 false.
  parser.EnableOptimizer(formula.text.find_first_of("&|") == std::string::npos);
  // The built-in ^ calls pow even for a square, which is most of the cost of a Gaussian, and cannot be
  // redefined under its own name.
  parser.DefineOprt("$", power, mu::prPOW, mu::oaRIGHT, true);
  std::string text = formula.text;
  std::replace(text.begin(), text.end(), '^', '$');
  parser.SetExpr(text);
}

Program program_of(const Formula& formula) {
  if (formula.uniform()) return {{{Op::number, 0, formula.value}}, 1};
  mu::Parser parser;
  Variables variables{};
  set_up(parser, formula, variables);
  parser.Eval();  // compiles it
  Translator translator(variables);
  for (const mu::SToken* token = parser.GetByteCode().GetBase(); token->Cmd != mu::cmEND; ++token)
    translator.take(*token);
  return translator.program();
}

}  // namespace semipic::formula
