// The cells near an absorber must hold every point of it, and should hold few others.
#include "lib/particles/absorber_cells.hpp"

#include <algorithm>
#include <random>

#include "lib/case/formula.hpp"
#include "tests/support/catch.hpp"

using namespace semipic;

namespace {

Profile profile(const char* text) { return profile_of(compile_formula(text, {}, "absorber")); }

std::ptrdiff_t cells_near(const char* text, Shape shape) {
  Problem problem{.grid = {{20, 20, 20}, {20, 20, 20}}, .shape = shape, .species = {{"e", -1}}};
  problem.outside.absorber = profile(text);
  const BinGrid grid = bin_grid_of(problem, make_layout(problem.grid, shape, {}, problem.grid.cells));
  return std::ranges::count(detail::cells_near_absorber(problem, grid), 1);
}

}  // namespace

TEST_CASE("a formula's range over a box holds its value at every point") {
  const char* text =
      GENERATE("x*y - z/(y+1)", "x^2 - y^3 + z^(-2) + 2^x", "abs(x)^y", "sin(3*x) + cos(y*z)", "tan(x)",
               "sqrt(x) + log(y) + asin(z) + acosh(x)", "cosh(x) - sech(y) + erfc(z)", "hypot(x, y)",
               "atan2(x, y)", "mod(x, 0.7) + mod(y, z) + mod(z, -0.3)", "min(x, y, z) * max(x, -y)",
               "floor(x) == round(y)", "sign(x) != 1", "x < y && y <= z || sqrt(x) > 1",
               "x > 0 ? (y > 0 ? x : -y) : z^2", "1 + (sqrt(x) ? 2 : 3)");
  CAPTURE(text);
  const Profile formula = profile(text);
  std::mt19937_64 random(1);
  std::uniform_real_distribution<double> unit;
  int bounded = 0, outside = 0;
  for (int trial = 0; trial < 2000; ++trial) {
    Vec3<detail::Interval> box;
    for (int axis = 0; axis < 3; ++axis) {
      const double low = 5 * unit(random) - 2.5;
      box[axis] = {low, low + std::pow(unit(random), 3) * 4};
    }
    const detail::Interval range = detail::range_of(formula, box);
    if (std::isinf(range.high)) continue;
    ++bounded;
    for (int sample = 0; sample < 20; ++sample) {
      Real3 point;
      for (int axis = 0; axis < 3; ++axis)
        point[axis] = std::lerp(box[axis].low, box[axis].high, unit(random));
      const double value = formula(point), slack = 1e-12 * (1 + std::abs(value));
      outside += value >= range.low - slack && value <= range.high + slack ? 0 : 1;
    }
  }
  CHECK(outside == 0);
  CHECK(bounded > 20);
}

TEST_CASE("only the cells that a body touches are near it") {
  CHECK(cells_near("(x-5.5)^2 + (y-7.5)^2 + (z-9.5)^2 < 1e-6", Shape::cic) == 1);
  CHECK(cells_near("abs(x-3.3) < 1e-4", Shape::cic) == 400);
  CHECK(cells_near("x > 19.8", Shape::tsc) == 400);
  CHECK(cells_near("hypot(x-10, y-10) < 0.9 && z > 2.5 && z < 4.5", Shape::cic) == 12);
}
