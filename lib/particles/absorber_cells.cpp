#include "lib/particles/absorber_cells.hpp"

#include <algorithm>
#include <numbers>
#include <span>

#include "lib/core/box.hpp"

namespace semipic::detail {
namespace {

using formula::Op;

constexpr Interval anything{-HUGE_VAL, HUGE_VAL};
constexpr Interval undecided{0, 1};

bool is_bounded(Interval v) { return std::isfinite(v.low) && std::isfinite(v.high); }
bool holds(Interval v, double value) { return v.low <= value && value <= v.high; }
bool is_zero(Interval v) { return v.low == 0 && v.high == 0; }
Interval truth(Interval v) { return {holds(v, 0) ? 0.0 : 1.0, is_zero(v) ? 0.0 : 1.0}; }

Interval hull(std::initializer_list<double> values) {
  if (!std::ranges::all_of(values, [](double value) { return std::isfinite(value); })) return anything;
  return {std::min(values), std::max(values)};
}

/// Whether `first` plus some number of periods lies in it.
bool passes(Interval v, double first, double period) {
  return std::floor((v.high - first) / period) >= std::ceil((v.low - first) / period);
}

Interval apply(Op op, Interval v) {
  using std::numbers::pi;
  if (!is_bounded(v)) return anything;
  const double low = formula::apply(op, v.low), high = formula::apply(op, v.high);
  if (op == Op::sin || op == Op::cos) {
    const double crest = op == Op::sin ? pi / 2 : 0;
    return hull({low, high, passes(v, crest, 2 * pi) ? 1 : low, passes(v, crest + pi, 2 * pi) ? -1 : low});
  }
  if (op == Op::tan && passes(v, pi / 2, pi)) return anything;
  // Each of the others is monotonic on either side of zero.
  return hull({low, high, holds(v, 0) ? formula::apply(op, 0) : low});
}

/// For an operation that is monotonic in each operand.
Interval at_corners(Op op, Interval a, Interval b) {
  return hull({formula::apply(op, a.low, b.low), formula::apply(op, a.low, b.high),
               formula::apply(op, a.high, b.low), formula::apply(op, a.high, b.high)});
}

Interval raised(Op op, Interval base, Interval exponent) {
  const bool whole = exponent.low == exponent.high && exponent.low == std::floor(exponent.low);
  if (base.low < 0 && !whole) return anything;
  const Interval ends = at_corners(op, base, exponent);
  return holds(base, 0) ? hull({ends.low, ends.high, formula::apply(op, 0, exponent.low)}) : ends;
}

Interval apply(Op op, Interval a, Interval b) {
  if (op == Op::both) return at_corners(Op::min, truth(a), truth(b));
  if (op == Op::either) return at_corners(Op::max, truth(a), truth(b));
  const bool compares = op >= Op::less && op <= Op::unequal;
  if (!is_bounded(a) || !is_bounded(b)) return compares ? undecided : anything;
  if (a.low == a.high && b.low == b.high) return at_corners(op, a, b);
  switch (op) {
    case Op::equal:
    case Op::unequal:
      return a.high < b.low || b.high < a.low ? at_corners(op, a, b) : undecided;
    case Op::divide:
      return holds(b, 0) ? anything : at_corners(op, a, b);
    case Op::power:
    case Op::pow:
      return raised(op, a, b);
    case Op::hypot:
      return at_corners(op, apply(Op::abs, a), apply(Op::abs, b));
    case Op::atan2:
      return holds(a, 0) && b.low <= 0 ? Interval{-4, 4} : at_corners(op, a, b);
    case Op::mod:
      if (holds(b, 0)) return anything;
      if (b.low == b.high && std::floor(a.low / b.low) == std::floor(a.high / b.low))
        return at_corners(op, a, b);
      return hull({0, b.low, b.high});
    default:
      return at_corners(op, a, b);
  }
}

/// The value of the instructions from `first` up to `end`.
Interval run(std::span<const formula::Instruction> code, int first, int end, const Vec3<Interval>& box) {
  std::vector<Interval> stack;
  for (int next = first; next < end;) {
    const formula::Instruction& step = code[next++];
    if (step.op >= Op::add) {
      const Interval second = stack.back();
      stack.pop_back();
      stack.back() = apply(step.op, stack.back(), second);
    } else if (step.op >= Op::negate) {
      stack.back() = apply(step.op, stack.back());
    } else if (step.op == Op::jump_unless) {
      const int joined = code[step.index - 1].index;
      const Interval condition = truth(stack.back());
      const Interval yes = run(code, next, step.index - 1, box), no = run(code, step.index, joined, box);
      stack.back() = condition.low == 1    ? yes
                     : condition.high == 0 ? no
                                           : hull({yes.low, yes.high, no.low, no.high});
      next = joined;
    } else {
      stack.push_back(step.op == Op::number ? Interval{step.number, step.number} : box[step.index]);
    }
  }
  return stack.back();
}

class Search {
 public:
  Search(const Problem& problem, const BinGrid& grid)
      : problem_(problem), grid_(grid), near_(grid.cell_count()) {
    visit({}, grid.cells);
  }
  std::vector<std::uint8_t> result() { return std::move(near_); }

 private:
  /// A little wider than the cells, for rounding. The first TSC cell of a ring lies at both its ends.
  Interval stretch(int axis, int first, int end) const {
    constexpr double margin = 1e-5;
    const double cells = problem_.grid.cells[axis], start = grid_.first[axis] - cell_shift(problem_.shape);
    const bool wraps = problem_.grid.periodic(axis) && start + first < 0;
    const double spacing = problem_.grid.spacing()[axis];
    return {std::max(start + first - margin, 0.0) * spacing,
            ((wraps ? cells : std::min(start + end, cells)) + margin) * spacing};
  }

  void visit(Int3 first, Int3 end) {
    const Profile& absorber = problem_.outside.absorber;
    const Interval found = truth(range_of(
        absorber, {stretch(0, first.x, end.x), stretch(1, first.y, end.y), stretch(2, first.z, end.z)}));
    if (found.high == 0) return;
    const auto length = [&](int axis) { return absorber.uses[axis] ? end[axis] - first[axis] : 0; };
    const int axis = std::max({0, 1, 2}, [&](int a, int b) { return length(a) < length(b); });
    if (found.low == 1 || length(axis) <= 1)
      return for_each_point(first, end, [&](Int3 cell) { near_[grid_.number_of(cell)] = 1; });
    Int3 middle_first = first, middle_end = end;
    middle_first[axis] = middle_end[axis] = (first[axis] + end[axis]) / 2;
    visit(first, middle_end);
    visit(middle_first, end);
  }

  const Problem& problem_;
  const BinGrid& grid_;
  std::vector<std::uint8_t> near_;
};

}  // namespace

Interval range_of(const Profile& profile, const Vec3<Interval>& box) {
  if (profile.uniform()) return {profile.value, profile.value};
  return run(profile.code, 0, static_cast<int>(profile.code.size()), box);
}

std::vector<std::uint8_t> cells_near_absorber(const Problem& problem, const BinGrid& grid) {
  return Search(problem, grid).result();
}

}  // namespace semipic::detail
