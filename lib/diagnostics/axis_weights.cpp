// Means and Fourier modes use the trapezoid rule, and slices interpolate linearly.
#include "lib/diagnostics/axis_weights.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace semipic {
namespace {

/// Point i lies at (i + shift) cells.
struct AxisPoints {
  int cells, count;
  double shift;
  bool periodic;
};

std::string subscript_of(int number) { return '[' + std::to_string(number) + ']'; }

std::vector<AxisRow::Term> fourier_terms(const AxisPoints& points, int mode) {
  std::vector<AxisRow::Term> terms;
  for (int i = 0; i < points.count; ++i) {
    const bool on_wall = points.count > points.cells && (i == 0 || i == points.cells);
    const double turns = std::fmod(mode * (i + points.shift), points.cells) / points.cells;
    terms.push_back({i, std::polar((on_wall ? 0.5 : 1.0) / points.cells, -2 * std::numbers::pi * turns)});
  }
  return terms;
}

/// Between a wall and the nearest cell centre, the value is that centre's.
std::vector<AxisRow::Term> slice_terms(const AxisPoints& points, double position_in_cells) {
  const double place = position_in_cells - points.shift;
  const int below = static_cast<int>(std::floor(place));
  const auto inside = [&](int i) {
    return points.periodic ? (i + points.count) % points.count : std::clamp(i, 0, points.count - 1);
  };
  return {{inside(below), 1 - (place - below)}, {inside(below + 1), place - below}};
}

}  // namespace

std::vector<AxisRow> axis_rows(const Grid& grid, Location location, int axis,
                               const AxisReduction& reduction) {
  const AxisPoints points{grid.cells[axis], grid.points(location)[axis], place_in_cell(location),
                          grid.periodic(axis)};
  std::vector<AxisRow> rows;
  switch (reduction.kind) {
    case AxisReduction::Kind::keep:
      for (int i = 0; i < points.count; i += reduction.stride) rows.push_back({subscript_of(i), {{i, 1}}});
      break;
    case AxisReduction::Kind::mean:
      rows.push_back({"", fourier_terms(points, 0)});
      break;
    case AxisReduction::Kind::slice:
      rows.push_back({"", slice_terms(points, reduction.position / grid.spacing()[axis])});
      break;
    case AxisReduction::Kind::fourier:
      for (const int mode : reduction.modes)
        rows.push_back({subscript_of(mode), fourier_terms(points, mode)});
      break;
  }
  return rows;
}

}  // namespace semipic
