#include "lib/io/stored_mesh.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "lib/core/box.hpp"
#include "lib/core/names.hpp"

namespace semipic {
namespace {

/// Admit a spacing and an offset that were stored in FP32.
constexpr double spacing_tolerance = 1e-6;
constexpr double offset_tolerance = 1e-3;

/// -1 for a label that is not x, y or z.
int axis_of(const std::string& label) {
  return label == "x" || label == "y" || label == "z" ? label.front() - 'x' : -1;
}

Real3 corner_of(const OpenPmdReader& file, const h5::Object& mesh) {
  const std::vector<std::string> labels = mesh.texts("axisLabels");
  const std::vector<double> offset = file.lengths(mesh, "gridGlobalOffset");
  Real3 corner;
  for (std::size_t i = 0; i < labels.size(); ++i) {
    if (axis_of(labels[i]) >= 0) corner[axis_of(labels[i])] = offset[i];
  }
  return corner;
}

/// The file's points that make up each wanted one, along one axis.
struct Neighbours {
  std::vector<std::array<int, 2>> points;
  std::array<double, 2> weights;
  int first, last;
};

Neighbours neighbours(int first, int count, double lag, int stored, bool periodic) {
  const int whole = static_cast<int>(std::floor(lag));
  Neighbours found{{}, {1 - (lag - whole), lag - whole}, stored, 0};
  const auto within = [&](int i) {
    return periodic ? (i % stored + stored) % stored : std::clamp(i, 0, stored - 1);
  };
  for (int i = first + whole; i < first + whole + count; ++i) {
    const std::array<int, 2> pair{within(i), within(lag == whole ? i : i + 1)};
    found.points.push_back(pair);
    found.first = std::min({found.first, pair[0], pair[1]});
    found.last = std::max({found.last, pair[0], pair[1]});
  }
  return found;
}

}  // namespace

Real3 box_origin(const OpenPmdReader& file) {
  const std::optional<h5::Object> mesh = file.any_mesh();
  return mesh ? corner_of(file, *mesh) : Real3{};
}

StoredMesh::StoredMesh(const OpenPmdReader& file, const std::string& name, double unit, const Grid& grid,
                       Location location)
    : file_(file), name_(name), grid_(grid), origin_(box_origin(file)) {
  const h5::Object mesh = file.mesh(name);
  find_axes(mesh);
  bool interpolates = false;
  for (const char* label : {"x", "y", "z"}) {
    if (!mesh.has(label)) file.refuse(fmt::format("has no mesh {}/{}", name, label));
    RecordComponent stored(mesh.open(label), unit);
    const Real3 lag = lag_of(stored, corner_of(file, mesh) - origin_, location);
    interpolates = interpolates || !(lag == Real3{});
    components_.push_back({std::move(stored), lag});
  }
  if (interpolates) {
    warnings_.push_back(
        fmt::format("initial_state staggers {} otherwise than semipic, so it is interpolated to the {}", name,
                    location == Location::node ? "nodes" : "cell centres"));
  }
  if (const double offset = file.time_offset(mesh); offset != 0)
    warnings_.push_back(
        fmt::format("initial_state gives {} a time offset of {:.3g}, which is ignored", name, offset));
}

void StoredMesh::find_axes(const h5::Object& mesh) {
  if (mesh.texts("geometry").front() != "cartesian" ||
      (mesh.has_attribute("dataOrder") && mesh.texts("dataOrder").front() != "C")) {
    file_.refuse(fmt::format("does not hold {} on a Cartesian mesh in C order", name_));
  }
  const std::vector<std::string> labels = mesh.texts("axisLabels");
  const std::vector<double> spacing = file_.lengths(mesh, "gridSpacing");
  for (std::size_t i = 0; i < labels.size(); ++i) {
    const int axis = axis_of(labels[i]);
    if (axis < 0 || std::count(axes_.begin(), axes_.end(), axis) > 0) {
      file_.refuse(fmt::format("does not label the axes of {} with x, y and z", name_));
    }
    axes_.push_back(axis);
    if (!(std::abs(spacing[i] / grid_.spacing()[axis] - 1) < spacing_tolerance)) {
      file_.refuse(fmt::format("spaces {} by {:.9g} along {}, but the case's grid has {:.9g}", name_,
                               spacing[i], axis_names[axis], grid_.spacing()[axis]));
    }
  }
  for (int axis = 0; axis < 3; ++axis) {
    if (grid_.cells[axis] > 1 && std::count(axes_.begin(), axes_.end(), axis) == 0) {
      file_.refuse(fmt::format("gives {} no axis {}, but the case's grid has one", name_, axis_names[axis]));
    }
  }
}

Real3 StoredMesh::lag_of(const RecordComponent& component, Real3 shift, Location location) const {
  const std::vector<double> position = component.object().numbers("position");
  if (component.shape().size() != axes_.size() || position.size() != axes_.size()) {
    file_.refuse(fmt::format("gives {} another number of dimensions than of axisLabels", name_));
  }
  Real3 lag;
  for (std::size_t i = 0; i < axes_.size(); ++i) {
    const int axis = axes_[i];
    const double cells_apart = shift[axis] / grid_.spacing()[axis];
    const double place = position[i] + (std::abs(cells_apart) < offset_tolerance ? 0 : cells_apart);
    const int points = place == 0 ? grid_.nodes()[axis] : grid_.cells[axis];
    if (component.shape()[i] != static_cast<hsize_t>(points)) {
      file_.refuse(fmt::format("has {} points of {} along {}, but the case's grid has {}",
                               component.shape()[i], name_, axis_names[axis], points));
    }
    if (grid_.nodes()[axis] == 1) continue;
    if (!(std::abs(place) <= 1))
      file_.refuse(
          fmt::format("puts {} {:.3g} cells from the box's corner along {}", name_, place, axis_names[axis]));
    lag[axis] = place_in_cell(location) - place;
  }
  return lag;
}

HostField StoredMesh::read(Int3 first, Int3 extent) const {
  HostField box(extent, 3, first);
  for (int index = 0; index < 3; ++index) read_component(index, box);
  return box;
}

void StoredMesh::read_component(int index, HostField& box) const {
  const Component& component = components_[index];
  std::vector<Neighbours> along;
  h5::Slab slab;
  for (const int axis : axes_) {
    const auto stored = static_cast<int>(component.stored.shape()[along.size()]);
    along.push_back(
        neighbours(box.first[axis], box.extent[axis], component.lag[axis], stored, grid_.periodic(axis)));
    slab.first.push_back(along.back().first);
    slab.count.push_back(along.back().last - along.back().first + 1);
  }
  const std::vector<double> values = component.stored.read(slab);
  if (!std::all_of(values.begin(), values.end(), [](double value) { return std::isfinite(value); })) {
    file_.refuse(fmt::format("has a value of {} that is not finite", name_));
  }
  const unsigned corners = component.lag == Real3{} ? 1 : 1U << axes_.size();
  for_each_point(box.extent, [&](Int3 p) {
    for (unsigned corner = 0; corner < corners; ++corner) {
      std::size_t place = 0;
      double weight = 1;
      for (std::size_t i = 0; i < axes_.size(); ++i) {
        const unsigned side = corner >> i & 1U;
        place = place * slab.count[i] + (along[i].points[p[axes_[i]]][side] - along[i].first);
        weight *= along[i].weights[side];
      }
      box(index, box.first + p) += weight * values[place];
    }
  });
}

}  // namespace semipic
