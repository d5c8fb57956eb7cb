#include "reference/gauss.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "reference/operators.hpp"
#include "reference/particles.hpp"
#include "reference/shape.hpp"

namespace semipic::reference {
namespace {

using std::numbers::pi;

/// The B-spline of order 2 (for CIC) or 3 (for TSC), at a distance in cells.
double wider_spline(Shape shape, double distance) {
  const double d = std::abs(distance);
  if (shape == Shape::cic) return d < 0.5 ? 0.75 - d * d : d < 1.5 ? std::pow(1.5 - d, 2) / 2 : 0;
  return d < 1 ? 2.0 / 3 - d * d + d * d * d / 2 : d < 2 ? std::pow(2 - d, 3) / 6 : 0;
}

/// `position` counts cells from the low corner of `cell`.
void add_charge(const Problem& problem, HostField& charge, Int3 cell, Real3 position, double density) {
  for_each_point({-2, -2, -2}, {2, 2, 2}, [&](Int3 step) {
    double weight = 1;
    for (int axis = 0; axis < 3; ++axis)
      weight *= wider_spline(problem.shape, position[axis] - (step[axis] + 0.5));
    const CellImage image = fold_cell(problem.grid, cell + step);
    charge(0, image.cell) += image.charge * weight * density;
  });
}

/// Two Gauss points along each axis of a cell integrate the cubic spline exactly, but its knots lie on the
/// centres. So each half of a cell has two.
void add_background(const Problem& problem, HostField& charge, double density) {
  const auto gauss_point = [](int n) {
    return ((n < 2 ? 1 : 3) + (n % 2 == 0 ? -1 : 1) / std::sqrt(3.0)) / 4;
  };
  HostField along[3];
  for (int axis = 0; axis < 3; ++axis) {
    Int3 extent{1, 1, 1}, cell;
    extent[axis] = problem.grid.cells[axis];
    along[axis] = HostField(extent, 1);
    Grid line{extent, {1, 1, 1}};
    line.boundaries[axis] = problem.grid.boundaries[axis];
    for (int point = 0; point < 4 * extent[axis]; ++point) {
      for (int step = -2; step <= 2; ++step) {
        cell[axis] = point / 4 + step;
        const CellImage image = fold_cell(line, cell);
        along[axis](0, image.cell) +=
            image.charge * wider_spline(problem.shape, gauss_point(point % 4) - (step + 0.5)) / 4;
      }
    }
  }
  for_each_point(charge.extent, [&](Int3 c) {
    charge(0, c) += density * along[0].values[c.x] * along[1].values[c.y] * along[2].values[c.z];
  });
}

/// For a node or a cell, of which the box has `points`.
bool touches_open_face(const Grid& grid, Int3 point, Int3 points) {
  for (int axis = 0; axis < 3; ++axis) {
    const auto& [low, high] = grid.boundaries[axis];
    if (low == Boundary::open && point[axis] == 0) return true;
    if (high == Boundary::open && point[axis] == points[axis] - 1) return true;
  }
  return false;
}

/// Of the axes along which anything varies.
double finest_spacing(const Grid& grid) {
  double finest = std::max({grid.spacing().x, grid.spacing().y, grid.spacing().z});
  for (int axis = 0; axis < 3; ++axis) {
    if (grid.nodes()[axis] > 1) finest = std::min(finest, grid.spacing()[axis]);
  }
  return finest;
}

}  // namespace

HostField centre_charge(const Problem& problem, const std::vector<ParticleRecord>& particles,
                        double background) {
  HostField charge(problem.grid.cells, 1);
  const double shift = cell_shift(problem.shape);
  for (const ParticleRecord& particle : particles) {
    add_charge(problem, charge, particle.cell, particle.offset - Real3{shift, shift, shift},
               particle.charge / problem.grid.cell_volume());
  }
  add_background(problem, charge, background);
  return charge;
}

double background_of(const Problem& problem, const HostState& state) {
  const Grid& grid = problem.grid;
  const auto has_pec = [](const auto& ends) { return std::ranges::count(ends, Boundary::pec) > 0; };
  if (std::ranges::none_of(grid.boundaries, has_pec) && grid.open_faces() == 0) return 0;
  double missing = 0;
  for (const double value : divergence(grid, state.e).values) missing += value / (4 * pi);
  for (const ParticleRecord& particle : state.particles) missing -= particle.charge / grid.cell_volume();
  return missing / static_cast<double>(product(grid.cells));
}

HostField electron_charge(const Problem& problem, const std::vector<ParticleRecord>& particles) {
  HostField charge(problem.grid.nodes(), 1);
  for (const ParticleRecord& particle : particles) {
    if (!problem.is_electron(problem.species[particle.species])) continue;
    for (const Touch& touch : support(problem, particle))
      charge(0, touch.node) += particle.charge * touch.weight / node_volume(problem.grid, touch.node);
  }
  return charge;
}

// A removed particle's current ends at x(n + 1), so its charge stays there. In the step that stops it, its
// last deposit still counts for a half.
void HeldCharge::advance(const Problem& problem, const HostField& current,
                         const std::vector<ParticleRecord>& removed) {
  const Grid& grid = problem.grid;
  HostField half(grid.cells, 1);
  if (now.values.empty()) now = coming = half;
  for (const ParticleRecord& particle : removed) {
    if (lies_beyond(problem, particle, grid.open_faces())) continue;
    const Real3 position = position_of(problem, particle) - problem.dt / 2 * particle.velocity;
    Int3 cell;
    Real3 rest;
    for (int axis = 0; axis < 3; ++axis) {
      const double x = position[axis] / grid.spacing()[axis];
      cell[axis] = static_cast<int>(std::round(x));
      rest[axis] = x - cell[axis];
    }
    add_charge(problem, half, cell, rest, particle.charge / (2 * grid.cell_volume()));
  }
  add_scaled(now, 1, coming);
  coming = smoothed_on_centres(problem, half, problem.smoothing.passes);
  add_scaled(now, 1, coming);
  add_scaled(now, -problem.dt, divergence(grid, current));
}

HostField gauss_error(const Grid& grid, const HostField& e, const HostField& charge, const HostField& held) {
  HostField error = divergence(grid, e);
  add_scaled(error, -4 * pi, charge);
  if (!held.values.empty()) add_scaled(error, -4 * pi, held);
  for_each_point(grid.cells, [&](Int3 cell) {
    if (touches_open_face(grid, cell, grid.cells)) error(0, cell) = 0;
  });
  return error;
}

HostField displacement(const Problem& problem, const HostState& state, const HostField& charge_before,
                       const HostField& charge_after, const HostField& held) {
  const Grid& grid = problem.grid;
  const Smoothing& filter = problem.smoothing;
  HostField charge(grid.cells, 1);
  for (const HostField* half : {&charge_before, &charge_after})
    add_scaled(charge, 0.5, smoothed_on_centres(problem, *half, filter.passes));
  const bool reverses_waves = filter.stencil == 7 && filter.alpha < 0.5 && filter.passes % 2 == 1;
  const HostField slope = gradient(
      grid, smoothed_on_centres(problem, gauss_error(grid, state.e, charge, held), reverses_waves ? 1 : 0));
  const HostField electrons = electron_charge(problem, state.particles);

  const double spacing = finest_spacing(grid);
  const double neighbours = filter.stencil == 27 ? 2 * 0.25 : 2 * (1 - filter.alpha) / 6;  // along one axis
  const double reach_squared = std::max(1.0, filter.passes * neighbours) * spacing * spacing;
  HostField xi(grid.nodes(), 3);
  for_each_point(grid.nodes(), [&](Int3 node) {
    if (electrons(0, node) == 0 || touches_open_face(grid, node, grid.nodes())) return;
    const Real3 flux = reach_squared / 2 / (4 * pi) * vector_at(slope, node);
    const double least_charge = std::sqrt(dot(flux, flux)) / (0.1 * spacing);
    add_at(xi, node, 1 / std::min(electrons(0, node), -least_charge) * flux);
  });
  return xi;
}

}  // namespace semipic::reference
