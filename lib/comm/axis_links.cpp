// The method of images in one dimension. A mesh value is an interval [p, p + length]: a node has length 0, a
// cell 1, and a pair in the mass matrix its distance. A wall at node w mirrors p to 2 w - p - length.
#include "lib/comm/axis_links.hpp"

#include "lib/physics/mass_stencil.hpp"

namespace semipic {
namespace {

struct Range {
  int first, end;
  bool holds(std::int64_t i) const { return i >= first && i < end; }
};

/// A symmetry of the axis: an optional reflection in node 0, then a shift.
struct Symmetry {
  bool reflects;
  std::int64_t shift;
  Mirrors mirrors;

  std::int64_t operator()(int start, int length) const {
    return (reflects ? -start - length : start) + shift;
  }
  bool is_identity() const { return !reflects && shift == 0; }
};

/// Nearest first. Three periods reach every ghost, even on an axis of one cell.
std::vector<Symmetry> symmetries_of(const Grid& grid, int axis) {
  const std::int64_t cells = grid.cells[axis];
  const Mirrors low = mirror_of(grid, axis, 0);
  const Mirrors high = mirror_of(grid, axis, 1);
  std::vector<Symmetry> symmetries;
  for (const int periods : {0, 1, -1, 2, -2, 3, -3}) {
    if (grid.periodic(axis)) {
      symmetries.push_back({false, periods * cells, 0});
    } else {
      // A shift by twice the box is one reflection in each wall.
      const Mirrors both = periods % 2 == 0 ? 0 : low ^ high;
      symmetries.push_back({false, 2 * periods * cells, both});
      symmetries.push_back({true, 2 * periods * cells, static_cast<Mirrors>(both ^ low)});
    }
  }
  return symmetries;
}

/// One rank's stretch of the axis, in local indices.
struct Stretch {
  Stretch(const Domain& domain, HaloTask halo_task, int axis, int place)
      : task(halo_task), shape(domain.shape()) {
    Int3 corner;
    corner[axis] = place;
    const Layout layout = domain.layout_of(domain.split().rank_at(corner));
    first = layout.first[axis];
    ghost = layout.ghost[axis];
    stored = {-ghost, layout.extent[axis] - ghost};
    owned = {0, layout.owned(location())[axis]};
    filled = {-ghost, is_wall(layout.high[axis]) ? stored.end : owned.end + ghost};
    const int particle_cells = layout.particle_cells(shape)[axis];
    touched = {first_node_of(shape), first_node_of(shape) + particle_cells + reach_of(shape)};
  }

  bool holds_cells() const { return task == HaloTask::copy_cells || task == HaloTask::sum_cells; }
  Location location() const { return holds_cells() ? Location::cell : Location::node; }
  bool wraps() const { return ghost == 0; }

  Range targets(int distance) const {
    if (wraps()) return owned;
    return is_copy(task) ? filled : Range{-distance, owned.end};
  }
  Range sources(int distance) const {
    if (wraps() || is_copy(task)) return owned;
    if (task == HaloTask::sum_nodes || task == HaloTask::sum_cells) return stored;
    return {touched.first, touched.end - distance};
  }

  HaloTask task;
  Shape shape;
  int first, ghost;
  Range stored, owned, filled, touched;
};

}  // namespace

std::vector<AxisLink> axis_links(const Domain& domain, HaloTask task, int axis, int target_place,
                                 int source_place) {
  const Stretch to(domain, task, axis, target_place);
  const Stretch from(domain, task, axis, source_place);
  const std::vector<Symmetry> symmetries = symmetries_of(domain.grid(), axis);
  const Range whole{0, domain.grid().points(to.location())[axis]};
  const int longest = task == HaloTask::sum_mass ? reach_of(domain.shape()) : 0;

  std::vector<AxisLink> links;
  for (int distance = 0; distance <= longest; ++distance) {
    const Range targets = to.targets(distance);
    const Range sources = from.sources(distance);
    for (int target = targets.first; target < targets.end; ++target) {
      for (const Symmetry& symmetry : symmetries) {
        const std::int64_t image = symmetry(to.first + target, to.holds_cells() ? 1 : distance);
        if (sources.holds(image - from.first)) {
          links.push_back({target + to.ghost, static_cast<int>(image - from.first) + from.ghost, distance,
                           symmetry.mirrors, symmetry.is_identity() && target_place == source_place});
        }
        // A copy takes only the nearest image; a wall node is also an image of itself.
        if (is_copy(task) && whole.holds(image)) break;
      }
    }
  }
  return links;
}

}  // namespace semipic
