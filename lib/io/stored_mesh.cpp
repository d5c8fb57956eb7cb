#include "lib/io/stored_mesh.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "lib/core/box.hpp"
#include "lib/core/names.hpp"

namespace semipic {
namespace {

/// Admits a spacing that was stored in FP32.
constexpr double spacing_tolerance = 1e-6;

}  // namespace

StoredMesh::StoredMesh(const OpenPmdReader& file, const std::string& name, double unit, const Grid& grid,
                       Location location)
    : file_(file), name_(name) {
  const h5::Object mesh = file.mesh(name);
  find_axes(mesh, grid);
  for (const char* component : {"x", "y", "z"}) {
    if (!mesh.has(component)) file.refuse(fmt::format("has no mesh {}/{}", name, component));
    check_points(components_.emplace_back(mesh.open(component), unit), grid, location);
  }
}

void StoredMesh::find_axes(const h5::Object& mesh, const Grid& grid) {
  if (mesh.texts("geometry").front() != "cartesian" || mesh.texts("dataOrder").front() != "C") {
    file_.refuse(fmt::format("does not hold {} on a Cartesian mesh in C order", name_));
  }
  const std::vector<std::string> labels = mesh.texts("axisLabels");
  const std::vector<double> spacing = mesh.numbers("gridSpacing");
  const std::vector<double> offset = mesh.numbers("gridGlobalOffset");
  const double scale = mesh.number("gridUnitSI") / file_.units().length();
  if (spacing.size() != labels.size() || offset.size() != labels.size()) {
    file_.refuse(fmt::format("does not give {} one gridSpacing and gridGlobalOffset for each axis", name_));
  }
  for (std::size_t i = 0; i < labels.size(); ++i) {
    const int axis = labels[i].size() == 1 ? labels[i].front() - 'x' : -1;
    if (axis < 0 || axis > 2 || std::count(axes_.begin(), axes_.end(), axis) > 0) {
      file_.refuse(fmt::format("does not label the axes of {} with x, y and z", name_));
    }
    axes_.push_back(axis);
    origin_[axis] = offset[i] * scale;
    if (!(std::abs(spacing[i] * scale / grid.spacing()[axis] - 1) < spacing_tolerance)) {
      file_.refuse(fmt::format("spaces {} by {:.9g} along {}, but the case's grid has {:.9g}", name_,
                               spacing[i] * scale, axis_names[axis], grid.spacing()[axis]));
    }
  }
  for (int axis = 0; axis < 3; ++axis) {
    if (grid.cells[axis] > 1 && std::count(axes_.begin(), axes_.end(), axis) == 0) {
      file_.refuse(fmt::format("gives {} no axis {}, but the case's grid has one", name_, axis_names[axis]));
    }
  }
}

void StoredMesh::check_points(const RecordComponent& component, const Grid& grid, Location location) const {
  const Int3 points = grid.points(location);
  const std::vector<double> position = component.object().numbers("position");
  if (component.shape().size() != axes_.size() || position.size() != axes_.size()) {
    file_.refuse(fmt::format("gives {} another number of dimensions than of axisLabels", name_));
  }
  for (std::size_t i = 0; i < axes_.size(); ++i) {
    const int axis = axes_[i];
    if (component.shape()[i] != static_cast<hsize_t>(points[axis])) {
      file_.refuse(fmt::format("has {} points of {} along {}, but the case's grid has {}",
                               component.shape()[i], name_, axis_names[axis], points[axis]));
    }
    if (grid.nodes()[axis] > 1 && position[i] != place_in_cell(location)) {
      file_.refuse(fmt::format("staggers {} otherwise than semipic, which needs it at the {}", name_,
                               location == Location::node ? "nodes" : "cell centres"));
    }
  }
}

HostField StoredMesh::read(Int3 first, Int3 extent) const {
  h5::Slab slab;
  for (const int axis : axes_) {
    slab.first.push_back(first[axis]);
    slab.count.push_back(extent[axis]);
  }
  HostField box(extent, 3, first);
  for (int component = 0; component < 3; ++component) {
    const std::vector<double> values = components_[component].read(slab);
    if (!std::all_of(values.begin(), values.end(), [](double value) { return std::isfinite(value); })) {
      file_.refuse(fmt::format("has a value of {} that is not finite", name_));
    }
    for_each_point(extent, [&](Int3 p) {
      std::size_t index = 0;
      for (const int axis : axes_) index = index * extent[axis] + p[axis];
      box(component, first + p) = values[index];
    });
  }
  return box;
}

}  // namespace semipic
