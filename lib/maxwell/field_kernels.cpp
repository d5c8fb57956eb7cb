#include "lib/maxwell/field_kernels.hpp"

#include "lib/core/box.hpp"
#include "lib/exec/dispatch.hpp"
#include "lib/exec/for_each.hpp"
#include "lib/maxwell/coefficients.hpp"
#include "lib/maxwell/cube.hpp"

namespace semipic {
namespace {

using detail::cells_around_node;
using detail::cube;
using detail::curl;
using detail::nodes_around_cell;
using detail::Point;

SEMIPIC_HD bool inside(Int3 point, Int3 box) {
  return point.x >= 0 && point.y >= 0 && point.z >= 0 && point.x < box.x && point.y < box.y &&
         point.z < box.z;
}

SEMIPIC_HD Point owned_point(const Mesh& mesh, std::size_t number) {
  return {mesh, point_at(static_cast<int>(number), mesh.nodes)};
}

template <class T>
struct SetUp {
  Mesh mesh;
  Coefficients k;
  const T* b;
  Planes e, current, guess, rhs, x;

  SEMIPIC_HD void operator()(Int3 node) const {
    const Point point{mesh, node};
    const Real3 change = curl<cells_around_node>(point, b, k.curl) - k.plasma * point.read(current);
    const Real3 first_x = guess.data != nullptr ? point.read(guess) : Real3{};
    point.write(rhs, point.unless_pinned(point.read(e) + change));
    point.write(x, first_x);
  }
};

struct SumChanges {
  Mesh mesh;
  Int3 cells;
  Real3 k;
  double theta;
  Planes e, e_theta;

  SEMIPIC_HD void operator()(std::size_t number, Sums<1>& sums) const {
    const Point point = owned_point(mesh, number);
    const Real3 e_change = 1 / theta * (point.read(e_theta) - point.read(e));
    sums[0] += point.volume() * dot(e_change, e_change);
    if (!inside(point.node, cells)) return;
    const Real3 b_change =
        1 / theta * curl<nodes_around_cell>(point, static_cast<const double*>(e_theta.data), k);
    sums[0] += dot(b_change, b_change);
  }
};

/// Runs over the stored points.
template <class T>
struct Advance {
  Mesh mesh;
  Int3 cells;
  Real3 k;
  double theta;
  Planes e, b, e_theta;
  const T* charge;
  Carried carried;

  SEMIPIC_HD void operator()(Int3 stored) const {
    const Point point{mesh, stored - mesh.ghost};
    const Real3 old = point.read(e);
    const Real3 next = 1 / theta * (point.read(e_theta) - (1 - theta) * old);
    if (inside(point.node, cells)) {
      const Real3 curl_e = curl<nodes_around_cell>(point, static_cast<const double*>(e_theta.data), k);
      point.write(b, point.read(b) - 1 / theta * curl_e);
    }
    point.write(e, next);
    if (inside(point.node, mesh.nodes)) point.write({carried.guess}, next + theta * (next - old));
    const int i = point.index(true);
    carried.charge[i] = charge[i];
    if (i == 0) *carried.stepped = std::byte{1};
  }
};

template <class T>
struct CentreB {
  Mesh mesh;
  Real3 k;  ///< (dt / 2) / (4 dx)
  const T* e;
  Planes b, centred;

  SEMIPIC_HD void operator()(Int3 cell) const {
    const Point point{mesh, cell};
    point.write(centred, point.read(b) - curl<nodes_around_cell>(point, e, k));
  }
};

template <class T>
struct AverageB {
  Mesh mesh;
  const T* b;
  Planes b_node;

  SEMIPIC_HD void operator()(Int3 node) const {
    const Point point{mesh, node};
    const Real3 sum{cube<cells_around_node>(point, b, 0).sum, cube<cells_around_node>(point, b, 1).sum,
                    cube<cells_around_node>(point, b, 2).sum};
    point.write(b_node, 0.125 * sum);
  }
};

template <class T>
struct AddUniform {
  Real3 value;
  FieldView<T> field;

  SEMIPIC_HD void operator()(std::size_t i) const {
    SEMIPIC_UNROLL
    for (int c = 0; c < 3; ++c) field(c, static_cast<int>(i)) += static_cast<T>(value[c]);
  }
};

template <class T>
struct MeanCharge {
  const T* latest;
  Carried carried;
  double* mean;

  SEMIPIC_HD void operator()(std::size_t i) const {
    mean[i] = *carried.stepped == std::byte{0} ? latest[i] : (carried.charge[i] + latest[i]) / 2;
  }
};

template <class T>
struct SumUp {
  Mesh mesh;
  Int3 cells;
  Real3 k;  ///< 1 / (4 dx)
  FieldView<T> e, b;
  const double *charge, *held;

  SEMIPIC_HD void operator()(std::size_t number, Sums<FieldSums::count>& sums) const {
    const Point point = owned_point(mesh, number);
    const int i = point.index(true);
    const Real3 e_here = vec_cast<double>(e.vector(i));
    sums[FieldSums::e_squared] += point.volume() * dot(e_here, e_here);
    if (!inside(point.node, cells)) return;

    const Real3 b_here = vec_cast<double>(b.vector(i));
    sums[FieldSums::b_squared] += dot(b_here, b_here);
    if (mesh.open_faces_at(point.node, cells) != 0) return;
    double gauss = -4 * std::numbers::pi / 8 * cube<nodes_around_cell>(point, charge, 0).sum;
    if (held != nullptr) gauss -= 4 * std::numbers::pi * held[i];
    SEMIPIC_UNROLL
    for (int c = 0; c < 3; ++c) gauss += k[c] * cube<nodes_around_cell>(point, e.data, c).rise[c];
    sums[FieldSums::gauss_squared] += gauss * gauss;
  }
};

struct Kernels final : FieldKernels {
  void set_up(Executor& exec, const Problem& problem, const Mesh& mesh, const Fields& fields, Planes current,
              Vector guess, Vector rhs, Vector x) const override {
    with_scalar(fields.b.scalar(), [&](auto real) {
      using T = decltype(real);
      for_each(exec, mesh.nodes,
               SetUp<T>{mesh, coefficients_of(problem), fields.b.view<T>().data, planes_of(fields.e), current,
                        planes_of(guess), planes_of(rhs), planes_of(x)});
    });
  }
  void sum_changes(Executor& exec, const Problem& problem, const Mesh& mesh, const Fields& fields,
                   double* total) const override {
    sum<1>(exec, mesh.owned(),
           SumChanges{mesh, fields.b.owned(), coefficients_of(problem).curl, problem.theta,
                      planes_of(fields.e), planes_of(fields.e_theta)},
           total);
  }
  void advance(Executor& exec, const Problem& problem, const Mesh& mesh, Fields& fields,
               const Moments& moments, const Carried& carried) const override {
    with_scalar(fields.e.scalar(), [&](auto real) {
      using T = decltype(real);
      for_each(exec, mesh.extent,
               Advance<T>{mesh, fields.b.owned(), coefficients_of(problem).curl, problem.theta,
                          planes_of(fields.e), planes_of(fields.b), planes_of(fields.e_theta),
                          moments.current.view<T>().block(charge_plane, 0), carried});
    });
  }
  void average_b(Executor& exec, const Mesh& mesh, const Field& b, Field& b_node) const override {
    with_scalar(b.scalar(), [&](auto real) {
      using T = decltype(real);
      for_each(exec, mesh.nodes, AverageB<T>{mesh, b.view<T>().data, planes_of(b_node)});
    });
  }
  void centre_b(Executor& exec, const Problem& problem, const Mesh& mesh, const Fields& fields,
                Field& centred) const override {
    with_scalar(fields.e.scalar(), [&](auto real) {
      using T = decltype(real);
      for_each(exec, centred.owned(),
               CentreB<T>{mesh, 0.5 / problem.theta * coefficients_of(problem).curl, fields.e.view<T>().data,
                          planes_of(fields.b), planes_of(centred)});
    });
  }
  void add_uniform(Executor& exec, Real3 value, Field& field) const override {
    with_scalar(field.scalar(), [&](auto real) {
      using T = decltype(real);
      for_each(exec, field.layout().size(), AddUniform<T>{value, field.view<T>()});
    });
  }
  void mean_charge(Executor& exec, const Moments& moments, const Carried& carried,
                   Field& charge) const override {
    with_scalar(moments.current.scalar(), [&](auto real) {
      using T = decltype(real);
      const T* latest = moments.current.view<T>().block(charge_plane, 0);
      for_each(exec, charge.layout().size(), MeanCharge<T>{latest, carried, charge.view<double>().data});
    });
  }
  void sum_up(Executor& exec, const Problem& problem, const Mesh& mesh, const Fields& fields,
              const Field& charge, double* sums) const override {
    const Real3 dx = problem.grid.spacing();
    const Real3 k{0.25 / dx.x, 0.25 / dx.y, 0.25 / dx.z};
    with_scalar(fields.e.scalar(), [&](auto real) {
      using T = decltype(real);
      sum<FieldSums::count>(
          exec, mesh.owned(),
          SumUp<T>{mesh, fields.b.owned(), k, fields.e.view<T>(), fields.b.view<T>(),
                   charge.view<double>().data, fields.held_charge.view_if_any<double>().data},
          sums);
    });
  }
};

}  // namespace

SEMIPIC_EXPORT_KERNELS(FieldKernels, Kernels)

}  // namespace semipic
