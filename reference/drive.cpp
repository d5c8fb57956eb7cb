#include "reference/drive.hpp"

#include <fmt/format.h>

#include <cmath>
#include <numbers>

#include "lib/core/error.hpp"

namespace semipic::reference {
namespace {

using std::numbers::pi;

Real3 vector_on_node(const Grid& grid, const Profiles& profiles, Int3 node, double time) {
  const Real3 value = profiles(times(vec_cast<double>(node), grid.spacing()), time);
  for (int i = 0; i < 3; ++i) {
    if (!std::isfinite(value[i]))
      throw BadInput(
          fmt::format("{}: is {} at t = {}, but must be finite", profiles[i].path, value[i], time));
  }
  return value;
}

/// Calls `visit(node, outward normal, 2 / cell size)` for each node of each open face.
template <class Visit>
void for_each_face_node(const Grid& grid, const Visit& visit) {
  for_each_point({3, 2, 1}, [&](Int3 face) {
    const int axis = face.x, side = face.y;
    if (grid.boundaries[axis][side] != Boundary::open) return;
    Int3 low, high = grid.nodes();
    low[axis] = side * grid.cells[axis];
    high[axis] = low[axis] + 1;
    Real3 normal;
    normal[axis] = 2 * side - 1;
    for_each_point(low, high, [&](Int3 node) { visit(node, normal, 2 / grid.spacing()[axis]); });
  });
}

Real3 tangential(Real3 v, Real3 normal) { return v - dot(v, normal) * normal; }

/// K e
HostField at_faces(const Problem& problem, const HostField& e) {
  HostField result(e.extent, 3);
  for_each_face_node(problem.grid, [&](Int3 node, Real3 normal, double per_depth) {
    add_at(result, node, per_depth * problem.outside.admittance * tangential(vector_at(e, node), normal));
  });
  return result;
}

/// sigma e
HostField in_layer(const Problem& problem, const HostField& e) {
  HostField result(problem.grid.nodes(), 3);
  if (!problem.has_layer()) return result;
  for_each_point(e.extent, [&](Int3 node) {
    const double sigma = problem.outside.conductivity(times(vec_cast<double>(node), problem.grid.spacing()));
    add_at(result, node, sigma * vector_at(e, node));
  });
  return result;
}

double inner_product(const Grid& grid, const HostField& a, const HostField& b) {
  double sum = 0;
  for_each_point(a.extent, [&](Int3 node) {
    sum += node_volume(grid, node) * dot(vector_at(a, node), vector_at(b, node));
  });
  return sum;
}

}  // namespace

HostField on_nodes(const Grid& grid, const Profiles& profiles, double time) {
  HostField field(grid.nodes(), 3);
  for_each_point(field.extent,
                 [&](Int3 node) { add_at(field, node, vector_on_node(grid, profiles, node, time)); });
  return field;
}

HostField damped(const Problem& problem, const HostField& e) {
  HostField result = at_faces(problem, e);
  add_scaled(result, 1, in_layer(problem, e));
  return result;
}

Drive::Drive(const Problem& problem, const HostState& initial, std::int64_t step)
    : problem_(problem), g_(problem.grid.nodes(), 3), layer_(in_layer(problem, initial.e)) {
  const Grid& grid = problem.grid;
  const Surroundings& outside = problem.outside;
  const double time = (static_cast<double>(step) + problem.theta) * problem.dt;
  antenna_ = pinned(grid, on_nodes(grid, outside.j_external, time));
  for_each_face_node(grid, [&](Int3 node, Real3 normal, double per_depth) {
    const auto beyond = [&](const std::optional<Profiles>& given, const HostField& otherwise) {
      return given ? vector_on_node(grid, *given, node, time) : vector_at(otherwise, node);
    };
    add_at(g_, node,
           per_depth * (outside.admittance * tangential(beyond(outside.e_outside, initial.e), normal) +
                        cross(normal, beyond(outside.b_outside, initial.b))));
  });
  g_ = pinned(grid, g_);
}

HostField Drive::source() const {
  HostField sum = g_;
  add_scaled(sum, 1, layer_);
  add_scaled(sum, -4 * pi, antenna_);
  return sum;
}

HostField Drive::current(const HostField& e_theta) const {
  HostField sum = antenna_;
  add_scaled(sum, 1 / (4 * pi), in_layer(problem_, e_theta));
  add_scaled(sum, -1 / (4 * pi), layer_);
  return sum;
}

Ledger Drive::booked(const HostField& e_theta) const {
  const auto work = [&](HostField taken, const HostField& given) {
    add_scaled(taken, -1, given);
    return -problem_.dt / (4 * pi) * inner_product(problem_.grid, e_theta, taken);
  };
  Ledger ledger;
  ledger.energy[Ledger::poynting] += work(at_faces(problem_, e_theta), g_);
  ledger.energy[Ledger::layer] += work(in_layer(problem_, e_theta), layer_);
  ledger.energy[Ledger::antenna] -= problem_.dt * inner_product(problem_.grid, e_theta, antenna_);
  return ledger;
}

}  // namespace semipic::reference
