#include "lib/core/box.hpp"
#include "lib/exec/dispatch.hpp"
#include "lib/exec/for_each.hpp"
#include "lib/maxwell/cube.hpp"
#include "lib/maxwell/drive.hpp"
#include "lib/maxwell/image.hpp"

namespace semipic {
namespace {

using namespace detail;

/// A field beyond a face's node.
SEMIPIC_HD Real3 beyond(const DriveView& drive, const double* given, Planes initial, std::size_t number) {
  const std::size_t size = drive.open.faces.size;
  if (given == nullptr) return drive.open.on_face(number).read(initial);
  return {given[number], given[size + number], given[2 * size + number]};
}

/// (2 h / dx) (Y e_t + n x b), added over the faces of a node.
SEMIPIC_HD Real3 entering(const OpenView& open, Int3 node, const Real3& e, const Real3& b) {
  const unsigned faces = open.faces_at(node);
  Real3 normal;
  SEMIPIC_UNROLL
  for (int axis = 0; axis < 3; ++axis) {
    const unsigned ends = faces >> 2 * axis & 3;
    normal[axis] = ends == 0 ? 0 : ends == 1 ? -8 * open.k[axis] : 8 * open.k[axis];
  }
  return each_times(open.surface(faces), open.admittance * e) + cross(normal, b);
}

/// With even ghosts, C'B has left out that B ends at the face.
template <class T>
struct DriveFace {
  DriveView drive;
  const T* b;
  Planes rhs;

  SEMIPIC_HD void operator()(std::size_t number) const {
    const Point point = drive.open.on_face(number);
    const Real3 sum{cube<cells_around_node>(point, b, 0).sum, cube<cells_around_node>(point, b, 1).sum,
                    cube<cells_around_node>(point, b, 2).sum};
    const Real3 source =
        entering(drive.open, point.node, beyond(drive, drive.e_outside, drive.e_initial, number),
                 beyond(drive, drive.b_outside, drive.b_initial, number) - 0.125 * sum);
    point.write(rhs, point.unless_pinned(point.read(rhs) + source));
  }
};

struct WorkOnFace {
  DriveView drive;
  Planes e_theta;

  SEMIPIC_HD void operator()(std::size_t number, Sums<1>& sums) const {
    const Point point = drive.open.on_face(number);
    const Real3 e = point.read(e_theta);
    sums[0] += point.volume() * dot(e, entering(drive.open, point.node,
                                                beyond(drive, drive.e_outside, drive.e_initial, number) - e,
                                                beyond(drive, drive.b_outside, drive.b_initial, number)));
  }
};

/// Adds h sigma (e - E(0)) times a sign. An `e` without data is zero.
struct AddLayer {
  DriveView drive;
  Planes e, to;
  double sign;

  SEMIPIC_HD Real3 term(const Point& point, std::size_t number) const {
    const Real3 now = e.data != nullptr ? point.read(e) : Real3{};
    return sign * drive.open.damping[number] * (now - point.read(drive.e_initial));
  }
  SEMIPIC_HD void operator()(std::size_t number) const {
    const Point point = drive.open.in_layer(number);
    point.write(to, point.unless_pinned(point.read(to) + term(point, number)));
  }
  SEMIPIC_HD void operator()(std::size_t number, Sums<1>& sums) const {
    const Point point = drive.open.in_layer(number);
    sums[0] += point.volume() * dot(point.read(e), term(point, number));
  }
};

/// Writes `factor` times the antenna's current, plus `base` if that has data.
struct AddAntenna {
  Mesh mesh;
  Planes antenna, base, to;
  double factor;

  SEMIPIC_HD void operator()(Int3 node) const {
    const Point point{mesh, node};
    const Real3 term = antenna.data != nullptr ? factor * point.read(antenna) : Real3{};
    point.write(to, point.unless_pinned(base.data != nullptr ? point.read(base) + term : term));
  }
  /// Its product with `base`.
  SEMIPIC_HD void operator()(std::size_t number, Sums<1>& sums) const {
    const Point point{mesh, point_at(static_cast<int>(number), mesh.nodes)};
    sums[0] += point.volume() * dot(point.read(base), point.unless_pinned(factor * point.read(antenna)));
  }
};

struct Drain {
  Mesh mesh;
  Real3 k;
  const double* current;
  double* charge;

  SEMIPIC_HD void operator()(Int3 cell) const {
    const Point point{mesh, cell};
    charge[point.index(true)] -= divergence(point, current, k);
  }
};

struct Kernels final : DriveKernels {
  void add(Executor& exec, const DriveView& drive, const Field& b, Planes rhs) const override {
    const OpenView& open = drive.open;
    with_scalar(b.scalar(), [&]<class T>(T) {
      for_each(exec, open.faces.size, DriveFace<T>{drive, b.view<T>().data, rhs});
    });
    for_each(exec, open.layer.size, AddLayer{drive, {}, rhs, -1});
    if (drive.antenna != nullptr)
      for_each(exec, open.mesh.nodes, AddAntenna{open.mesh, {drive.antenna}, rhs, rhs, -drive.plasma});
  }
  void sum_work(Executor& exec, const DriveView& drive, Planes e_theta, double* totals) const override {
    const OpenView& open = drive.open;
    const auto sum_over = [&](std::size_t size, const auto& body, double* total) {
      size > 0 ? sum<1>(exec, size, body, total) : void(*total = 0);
    };
    sum_over(open.faces.size, WorkOnFace{drive, e_theta}, totals + through_faces);
    sum_over(open.layer.size, AddLayer{drive, e_theta, {}, -1}, totals + in_layer);
    sum_over(drive.antenna != nullptr ? open.mesh.owned() : 0,
             AddAntenna{open.mesh, {drive.antenna}, e_theta, {}, -drive.plasma}, totals + by_antenna);
  }
  void current(Executor& exec, const DriveView& drive, Planes e_theta, Planes to) const override {
    const OpenView& open = drive.open;
    for_each(exec, open.mesh.nodes, AddAntenna{open.mesh, {drive.antenna}, {}, to, drive.plasma});
    for_each(exec, open.layer.size, AddLayer{drive, e_theta, to, 1});
  }
  void drain(Executor& exec, const Mesh& mesh, Real3 k, const Field& flow, Field& charge) const override {
    for_each(exec, charge.owned(), Drain{mesh, k, flow.view<double>().data, charge.view<double>().data});
  }
};

}  // namespace

SEMIPIC_EXPORT_KERNELS(detail::DriveKernels, Kernels)

}  // namespace semipic
