#include <algorithm>
#include <numbers>

#include "lib/exec/dispatch.hpp"
#include "lib/exec/for_each.hpp"
#include "lib/maxwell/cube.hpp"
#include "lib/step/displacer.hpp"

namespace semipic {
namespace {

using detail::cube;
using detail::Point;

/// In cells.
constexpr double longest_shift = 0.1;

/// The filter hides the short waves that would be overcorrected, so the gain can grow with its variance.
double gain_of(const Smoothing& smoothing) {
  const double variance = smoothing.passes * (smoothing.stencil == 27 ? 0.5 : (1 - smoothing.alpha) / 3);
  return std::max(variance, 1.0) / 2;
}

/// 1 / (4 dx), and 0 along an ignorable axis.
Real3 slopes_of(const Grid& grid) {
  Real3 k;
  for (int axis = 0; axis < 3; ++axis) k[axis] = grid.nodes()[axis] > 1 ? 0.25 / grid.spacing()[axis] : 0;
  return k;
}

struct Mean {
  const double *one, *other;
  double* result;
  SEMIPIC_HD void operator()(std::size_t i) const { result[i] = (one[i] + other[i]) / 2; }
};

struct Total {
  const double* values;
  SEMIPIC_HD void operator()(std::size_t i, Sums<1>& sums) const { sums[0] += values[i]; }
};

template <class T>
struct Residual {
  Mesh mesh;
  Real3 k;
  Int3 cells;
  const T* e;
  const double* held;
  double* charge;

  SEMIPIC_HD void operator()(Int3 cell) const {
    const Point point{mesh, cell};
    const int i = point.index(true);
    const double all = held != nullptr ? charge[i] + held[i] : charge[i];
    charge[i] = mesh.open_faces_at(cell, cells) != 0
                    ? 0
                    : detail::divergence(point, e, k) - 4 * std::numbers::pi * all;
  }
};

struct MakeShift {
  Mesh mesh;
  Real3 k;
  double spacing, gain;
  const double *residual, *electrons;
  Planes shift;

  SEMIPIC_HD void operator()(Int3 node) const {
    const Point point{mesh, node};
    const Real3 rise = cube<detail::cells_around_node>(point, residual, 0).rise;
    const Real3 slope = point.unless_pinned({k.x * rise.x, k.y * rise.y, k.z * rise.z});
    const Real3 flux = gain * spacing * spacing / (4 * std::numbers::pi) * slope;
    const double density = -electrons[point.index(true)];
    const double least_density = sqrt(dot(flux, flux)) / (longest_shift * spacing);
    const bool moves = density > 0 && mesh.open_faces_at(node, mesh.nodes) == 0;
    const Real3 xi = moves ? -1 / fmax(density, least_density) * flux : Real3{};
    point.write(shift, {4 * k.x * xi.x, 4 * k.y * xi.y, 4 * k.z * xi.z});
  }
};

double* values_of(const Field& field) { return field.view<double>().data; }

struct Kernels final : DisplacerKernels {
  void mean(Executor& exec, const Field& one, const Field& other, Field& result) const override {
    for_each(exec, result.layout().size(), Mean{values_of(one), values_of(other), values_of(result)});
  }
  void residual(Executor& exec, const Grid& grid, const Mesh& mesh, const Field& e, const Field& held,
                Field& charge) const override {
    with_scalar(e.scalar(), [&]<class T>(T) {
      for_each(exec, charge.owned(),
               Residual<T>{mesh, slopes_of(grid), charge.owned(), e.view<T>().data,
                           held.view_if_any<double>().data, values_of(charge)});
    });
  }
  void total(Executor& exec, const Field& field, double* result) const override {
    sum<1>(exec, field.layout().size(), Total{values_of(field)}, result);
  }
  void make_shift(Executor& exec, const Problem& problem, const Mesh& mesh, const Field& residual,
                  const Field& electrons, Field& shift) const override {
    const Real3 k = slopes_of(problem.grid);
    const double steepest = std::max({k.x, k.y, k.z});
    for_each(exec, mesh.nodes,
             MakeShift{mesh, k, steepest > 0 ? 0.25 / steepest : 1, gain_of(problem.smoothing),
                       values_of(residual), values_of(electrons), planes_of(shift)});
  }
};

}  // namespace

SEMIPIC_EXPORT_KERNELS(DisplacerKernels, Kernels)

}  // namespace semipic
