// A formula as instructions for a stack, which a kernel on any device can run.
#pragma once

#include <cmath>
#include <cstddef>
#include <vector>

#include "lib/core/vec3.hpp"

// The functions of one argument and of two, each as `entry(name in a formula, C++ function)`.
#define SEMIPIC_UNARY_FUNCTIONS(entry)                                                                       \
  entry(sin, ::sin) entry(cos, ::cos) entry(tan, ::tan) entry(asin, ::asin) entry(acos, ::acos)              \
      entry(atan, ::atan) entry(sinh, ::sinh) entry(cosh, ::cosh) entry(tanh, ::tanh)                        \
          entry(sech, formula::sech) entry(asinh, ::asinh) entry(acosh, ::acosh) entry(atanh, ::atanh)       \
              entry(exp, ::exp) entry(log, ::log) entry(ln, ::log) entry(log2, ::log2) entry(log10, ::log10) \
                  entry(sqrt, ::sqrt) entry(abs, ::fabs) entry(sign, formula::sign) entry(floor, ::floor)    \
                      entry(ceil, ::ceil) entry(round, ::round) entry(rint, ::rint) entry(erf, ::erf)        \
                          entry(erfc, ::erfc)
#define SEMIPIC_BINARY_FUNCTIONS(entry) \
  entry(atan2, ::atan2) entry(pow, ::pow) entry(hypot, ::hypot) entry(mod, formula::modulo)

namespace semipic::formula {

SEMIPIC_HD double sech(double v) { return 1 / ::cosh(v); }
SEMIPIC_HD double sign(double v) { return v > 0 ? 1 : v < 0 ? -1 : v; }
SEMIPIC_HD double modulo(double v, double period) { return ::fma(-period, ::floor(v / period), v); }
SEMIPIC_HD double power(double base, double exponent) {
  return exponent == 2 ? base * base : ::pow(base, exponent);
}

#define SEMIPIC_ENTRY(name, function) name,
/// Grouped by what they take from the stack.
enum class Op {
  number,
  coordinate,
  jump,
  jump_unless,
  negate,
  SEMIPIC_UNARY_FUNCTIONS(SEMIPIC_ENTRY) add,
  subtract,
  multiply,
  divide,
  power,
  less,
  at_most,
  greater,
  at_least,
  equal,
  unequal,
  both,
  either,
  min,
  max,
  SEMIPIC_BINARY_FUNCTIONS(SEMIPIC_ENTRY)
};
#undef SEMIPIC_ENTRY

/// The variables are x, y, z, t, and then the random draws: four uniform and four normal.
inline constexpr int first_draw = 4, draw_count = 8;

struct Instruction {
  Op op = Op::number;
  int index = 0;  ///< of the variable, or of the instruction to jump to
  double number = 0;
};

struct Program {
  std::vector<Instruction> code;
  int depth = 0;  ///< of the stack that it needs
};

SEMIPIC_HD double apply(Op op, double v) {
#define SEMIPIC_ENTRY(name, function) \
  case Op::name:                      \
    return function(v);
  switch (op) {
    SEMIPIC_UNARY_FUNCTIONS(SEMIPIC_ENTRY)
    default:
      return -v;
  }
#undef SEMIPIC_ENTRY
}

SEMIPIC_HD double apply(Op op, double a, double b) {
#define SEMIPIC_ENTRY(name, function) \
  case Op::name:                      \
    return function(a, b);
  switch (op) {
    SEMIPIC_BINARY_FUNCTIONS(SEMIPIC_ENTRY)
    case Op::subtract:
      return a - b;
    case Op::multiply:
      return a * b;
    case Op::divide:
      return a / b;
    case Op::power:
      return power(a, b);
    case Op::less:
      return a < b ? 1 : 0;
    case Op::at_most:
      return a <= b ? 1 : 0;
    case Op::greater:
      return a > b ? 1 : 0;
    case Op::at_least:
      return a >= b ? 1 : 0;
    case Op::equal:
      return a == b ? 1 : 0;
    case Op::unequal:
      return a != b ? 1 : 0;
    case Op::both:
      return a != 0 && b != 0 ? 1 : 0;
    case Op::either:
      return a != 0 || b != 0 ? 1 : 0;
    case Op::min:
      return b < a ? b : a;
    case Op::max:
      return a < b ? b : a;
    default:
      return a + b;
  }
#undef SEMIPIC_ENTRY
}

/// `stack` has Program::depth places, `stride` apart.
SEMIPIC_HD double run(const Instruction* code, int size, const Real3& position, double* stack,
                      std::size_t stride, double time = 0, const double* draws = nullptr) {
  double top = 0;
  const auto push = [&](double value) { *stack = top, stack += stride, top = value; };
  for (int next = 0; next < size;) {
    const Instruction step = code[next++];
    if (step.op >= Op::add) {
      top = apply(step.op, *(stack -= stride), top);
    } else if (step.op >= Op::negate) {
      top = apply(step.op, top);
    } else if (step.op == Op::jump_unless) {
      if (top == 0) next = step.index;
      top = *(stack -= stride);
    } else if (step.op == Op::jump) {
      next = step.index;
    } else if (draws != nullptr && step.index >= first_draw) {
      push(draws[step.index - first_draw]);
    } else {
      push(step.op == Op::number ? step.number : step.index < 3 ? position[step.index] : time);
    }
  }
  return top;
}

}  // namespace semipic::formula
