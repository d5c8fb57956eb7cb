// Solves -D G phi = 4 pi S rho - D E mode by mode, and subtracts G phi from E. D is the divergence from a
// cell's corners to its centre, G the gradient back to the nodes, and S the filter.
#include "lib/load/charge_field.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "lib/core/box.hpp"
#include "lib/load/filter_response.hpp"
#include "lib/load/mesh_modes.hpp"

namespace semipic::detail {
namespace {

/// Across the 2 x 2 x 2 points from `corner`.
double derivative(const MeshValues& values, Int3 corner, int axis, double spacing) {
  Int3 along, next, last;
  along[axis] = next[(axis + 1) % 3] = last[(axis + 2) % 3] = 1;
  double sum = 0;
  for (const Int3 edge : {corner, corner + next, corner + last, corner + next + last})
    sum += values(edge + along) - values(edge);
  return sum / (4 * spacing);
}

bool is_pinned(const Grid& grid, Int3 node, int component) {
  for (int axis = 0; axis < 3; ++axis) {
    if (node[axis] != 0 && node[axis] != grid.cells[axis]) continue;
    if (field_boundary(grid.boundaries[axis][node[axis] == 0 ? 0 : 1]).electric.holds(axis, component))
      return true;
  }
  return false;
}

/// Of E as the walls will leave it.
MeshValues divergence_of(const Context& context, const HostField& e) {
  const Grid& grid = context.problem().grid;
  const Layout& layout = context.layout();
  MeshValues divergence(context, Location::cell), component(context, Location::node);
  for (int axis = 0; axis < 3; ++axis) {
    if (grid.nodes()[axis] == 1) continue;
    for_each_point_in_parallel(layout.nodes, [&](Int3 node) {
      component(node) = is_pinned(grid, layout.first + node, axis) ? 0 : e(axis, layout.first + node);
    });
    component.fill_ghosts(Parity::even);
    const double spacing = grid.spacing()[axis];
    for_each_point_in_parallel(
        layout.cells, [&](Int3 cell) { divergence(cell) += derivative(component, cell, axis, spacing); });
  }
  return divergence;
}

/// The factor of -D G for a wave with these values of sin^2(k dx / 2). That vanishes for a checkerboard,
/// which a sharp edge has a little of. A term of eighth order in k keeps its field small, and is 0 in one
/// dimension.
double stiffness(const Real3& sine, const Real3& spacing) {
  double factor = 0;
  for (int axis = 0; axis < 3; ++axis) {
    const double next = sine[(axis + 1) % 3], last = sine[(axis + 2) % 3];
    const double checker = sine[axis] * (next + last);
    factor +=
        (4 * sine[axis] * (1 - next) * (1 - last) + checker * checker) / (spacing[axis] * spacing[axis]);
  }
  return factor;
}

MeshValues potential_of(const Case& setup, const Context& context, const HostField& e) {
  const Problem& problem = setup.problem;
  const Int3 cells = context.layout().cells;
  const MeshModes modes(context);
  MeshValues values = profile_charge(setup, context);
  modes.to_modes(values);
  std::optional<MeshValues> divergence;
  if (context.communicator().any(std::ranges::any_of(e.values, [](double value) { return value != 0; })))
    modes.to_modes(divergence.emplace(divergence_of(context, e)));

  std::array<std::vector<double>, 3> sines;
  for (int axis = 0; axis < 3; ++axis) {
    for (int mode = 0; mode < cells[axis]; ++mode)
      sines[axis].push_back(std::pow(std::sin(modes.wavenumber(axis, mode) / 2), 2));
  }
  const Real3 spacing = problem.grid.spacing();
  for_each_point_in_parallel(cells, [&](Int3 mode) {
    const Real3 sine{sines[0][mode.x], sines[1][mode.y], sines[2][mode.z]};
    const double wanted = filter_response(problem.smoothing, Real3{1, 1, 1} - 2.0 * sine) * values(mode);
    const double missing = wanted - (divergence ? (*divergence)(mode) : 0);
    values(mode) = sine == Real3{} ? 0 : missing / stiffness(sine, spacing);
  });
  modes.to_cells(values);
  values.fill_ghosts(Parity::charge);
  return values;
}

}  // namespace

void add_charge_field(const Case& setup, const Context& context, HostField& e) {
  const Grid& grid = setup.problem.grid;
  const Layout& layout = context.layout();
  const MeshValues potential = potential_of(setup, context, e);
  const Real3 spacing = grid.spacing();
  for_each_point_in_parallel(layout.nodes, [&](Int3 node) {
    for (int axis = 0; axis < 3; ++axis)
      e(axis, layout.first + node) -= derivative(potential, node - Int3{1, 1, 1}, axis, spacing[axis]);
  });
}

}  // namespace semipic::detail
