// The initial fields: E on the nodes, and B on the cell centres plus the discrete curl of A (TPIC Eq. 10).
#include "lib/load/charge_field.hpp"
#include "lib/load/load.hpp"
#include "lib/load/magnetic_profile.hpp"

namespace semipic {
namespace {

/// Adds `value(point)` at each point of a component. Points count from the field's first.
template <class Value>
void add_to(HostField& field, int component, const Value& value) {
#pragma omp parallel for collapse(2)
  for (int x = 0; x < field.extent.x; ++x) {
    for (int y = 0; y < field.extent.y; ++y) {
      for (int z = 0; z < field.extent.z; ++z)
        field(component, field.first + Int3{x, y, z}) += value(Int3{x, y, z});
    }
  }
}

HostField sample_field(const VectorProfile& vector, const Grid& grid, const Layout& layout,
                       Location location) {
  const CellRange range(layout.first, layout.owned(location));
  HostField field(range.count(), 3, range.first());
  const Points points = range.points(grid, {place_in_cell(location)});
  for (int component = 0; component < 3; ++component) {
    const ScalarProfile profile(vector, component, grid);
    if (!profile.zero()) add_to(field, component, profile.sample(points));
  }
  return field;
}

/// The mean of the differences along the four edges of a cell that run along `axis`.
double edge_difference(const Samples& nodal, Int3 cell, int axis) {
  Int3 along;
  along[axis] = 1;
  double sum = 0;
  for_each_point_by_row(Int3{2, 2, 2} - along,
                        [&](Int3 edge) { sum += nodal(cell + edge + along) - nodal(cell + edge); });
  return sum / 4;
}

/// A is evaluated at the far nodes too, not wrapped, since the A of a periodic B need not be periodic.
void add_curl(const VectorProfile& potential, const Grid& grid, HostField& b) {
  const Points nodes = CellRange(b.first, b.extent + Int3{1, 1, 1}).points(grid, {0});
  const Real3 spacing = grid.spacing();
  for (int component = 0; component < 3; ++component) {
    const ScalarProfile profile(potential, component, grid);
    if (profile.zero()) continue;
    const Samples a = profile.sample(nodes);
    const int next = (component + 1) % 3;
    const int last = (component + 2) % 3;
    add_to(b, next, [&](Int3 cell) { return edge_difference(a, cell, last) / spacing[last]; });
    add_to(b, last, [&](Int3 cell) { return -edge_difference(a, cell, next) / spacing[next]; });
  }
}

HostField electric_field(const Case& setup, const Context& context) {
  HostField e = sample_field(setup.fields.e, setup.problem.grid, context.layout(), Location::node);
  if (setup.fields.from_charge && !setup.particles_from_file()) detail::add_charge_field(setup, context, e);
  return e;
}

}  // namespace

void load_fields(const Case& setup, const Context& context, Fields& fields) {
  const Grid& grid = setup.problem.grid;
  const Layout& layout = context.layout();
  fields.e.upload(electric_field(setup, context));
  HostField b = sample_field(setup.fields.b, grid, layout, Location::cell);
  add_curl(setup.fields.a, grid, b);
  fields.b.upload(b);
}

}  // namespace semipic
