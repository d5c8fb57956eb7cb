// Integrates the density profiles against each cell centre's spline, by Gauss's rule, one axis at a time.
#include <algorithm>
#include <cmath>
#include <numbers>

#include "lib/load/cell_profile.hpp"
#include "lib/load/charge_field.hpp"
#include "lib/load/spline.hpp"
#include "lib/physics/mass_stencil.hpp"

namespace semipic::detail {
namespace {

/// Cells are cut finer, for the sake of edges inside them, while the whole box stays below this many samples.
constexpr double affordable_samples = 1 << 24;
constexpr int most_parts = 64;
constexpr std::int64_t samples_at_once = 1 << 21;

/// A density formula, and the sum of the signs of the species that have it.
struct Term {
  const Formula* density;
  double sign;
};

std::vector<Term> net_terms(const Case& setup) {
  std::vector<Term> terms;
  for (std::size_t index = 0; index < setup.species.size(); ++index) {
    if (setup.species[index].particles_per_cell == 0) continue;
    const Formula& density = setup.species[index].density;
    const auto same = std::ranges::find_if(terms, [&](const Term& term) {
      return term.density->text == density.text && term.density->value == density.value;
    });
    (same != terms.end() ? *same : terms.emplace_back(Term{&density, 0})).sign +=
        std::copysign(1.0, setup.problem.species[index].charge_to_mass);
  }
  std::erase_if(terms, [](const Term& term) { return term.sign == 0; });
  return terms;
}

/// The points in a cell along one axis, and the share of each in the centres from -reach to reach.
struct Rule {
  Rule(Shape shape, int parts) : reach(reach_of(shape)) {
    for (int part = 0; part < parts; ++part) {
      for (const double place : {gauss_inset, 1 - gauss_inset}) fractions.push_back((part + place) / parts);
    }
    for (int centre = -reach; centre <= reach; ++centre) {
      for (const double fraction : fractions)
        shares.push_back(spline(support_of(shape) + 1, fraction - 0.5 - centre) / (2 * parts));
    }
  }

  int reach;
  std::vector<double> fractions, shares;
};

int parts_of_cell(const Grid& grid, Vec3<bool> varying) {
  const auto samples = [&](int parts) {
    double count = 1;
    for (int axis = 0; axis < 3; ++axis) count *= varying[axis] ? 2.0 * parts * grid.cells[axis] : 1;
    return count;
  };
  int parts = most_parts;
  while (parts > 1 && samples(parts) > affordable_samples) parts /= 2;
  return parts;
}

/// Turns the points of `cells` cells along an axis into the centres that they reach.
Samples spread_along(const Samples& from, int axis, int cells, const Rule& rule) {
  Points shape;
  for (int other = 0; other < 3; ++other)
    shape[other].resize(other == axis ? cells + 2 * rule.reach : from.extent[other]);
  Samples to(shape, {true, true, true});
  const auto points = static_cast<int>(rule.fractions.size());
  const std::int64_t stride = from.extent[axis] > 1 ? from.stride[axis] : 0;
  for_each_point_in_parallel(to.extent, [&](Int3 centre) {
    Int3 start = centre;
    start[axis] = 0;
    const double* line = &from.values[from.index(start)];
    double sum = 0;
    for (int cell = std::max(centre[axis] - 2 * rule.reach, 0); cell <= std::min(centre[axis], cells - 1);
         ++cell) {
      const double* shares = &rule.shares[(centre[axis] - cell) * points];
      for (int point = 0; point < points; ++point)
        sum += shares[point] * line[(cell * points + point) * stride];
    }
    to.values[to.index(centre)] = sum;
  });
  return to;
}

void add_term(const Term& term, int parts, const Context& context, MeshValues& charge) {
  const Grid& grid = context.problem().grid;
  const Layout& layout = context.layout();
  const Vec3<bool> varying = term.density->uses;
  // Two parts are exact for a constant, since a spline has its knots on the faces or on the centres.
  const Rule fine(context.problem().shape, parts), plain(context.problem().shape, std::min(parts, 2));
  std::int64_t cells_at_once = samples_at_once;
  for (int axis = 0; axis < 3; ++axis) cells_at_once /= varying[axis] ? std::ssize(fine.fractions) : 1;
  for (const CellRange& cells : CellRange(layout.first, layout.cells).split(cells_at_once)) {
    Samples values = ScalarProfile(*term.density).sample(cells.points(grid, fine.fractions));
    if (values.peak() == 0) continue;
    Int3 corner = cells.first() - layout.first;
    for (int axis = 0; axis < 3; ++axis) {
      if (!varying[axis] && grid.nodes()[axis] == 1) continue;
      values = spread_along(values, axis, cells.count()[axis], varying[axis] ? fine : plain);
      corner[axis] -= fine.reach;
    }
    for_each_point_by_row(values.extent,
                          [&](Int3 centre) { charge(corner + centre) += term.sign * values(centre); });
  }
}

void add_listed(const ListedParticle& particle, const Context& context, MeshValues& charge) {
  const Problem& problem = context.problem();
  const Layout& layout = context.layout();
  Int3 cell;
  Real3 from_centre;
  for (int axis = 0; axis < 3; ++axis) {
    const double in_cells = particle.position[axis] / problem.grid.spacing()[axis];
    const int global = std::min(static_cast<int>(in_cells), problem.grid.cells[axis] - 1);
    cell[axis] = global - layout.first[axis];
    from_centre[axis] = in_cells - global - 0.5;
    if (cell[axis] < 0 || cell[axis] >= layout.cells[axis]) return;
  }
  const int reach = reach_of(problem.shape);
  std::array<Real3, 5> shares;
  for (int centre = -reach; centre <= reach; ++centre) {
    for (int axis = 0; axis < 3; ++axis)
      shares[centre + reach][axis] = spline(support_of(problem.shape) + 1, from_centre[axis] - centre);
  }
  const double density = 4 * std::numbers::pi * particle.charge / problem.grid.cell_volume();
  const Int3 middle{reach, reach, reach};
  for_each_point(2 * middle + Int3{1, 1, 1}, [&](Int3 p) {
    charge(cell + p - middle) += density * shares[p.x].x * shares[p.y].y * shares[p.z].z;
  });
}

}  // namespace

MeshValues profile_charge(const Case& setup, const Context& context) {
  MeshValues charge(context, Location::cell);
  const std::vector<Term> terms = net_terms(setup);
  Vec3<bool> varying;
  for (const Term& term : terms) varying = either(varying, term.density->uses);
  for (const Term& term : terms) add_term(term, parts_of_cell(setup.problem.grid, varying), context, charge);
  for (const SpeciesSetup& species : setup.species) {
    if (!species.listed) continue;
    for (const ListedParticle& particle : *species.listed) add_listed(particle, context, charge);
  }
  charge.fold_ghosts(Parity::charge);
  return charge;
}

}  // namespace semipic::detail
