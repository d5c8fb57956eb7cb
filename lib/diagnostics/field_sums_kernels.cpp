// Sums over the mesh: squares for the energy, E x B for the momentum, and weighted sums along one axis.
#include "lib/diagnostics/field_sums_kernels.hpp"

#include "lib/core/box.hpp"
#include "lib/exec/dispatch.hpp"
#include "lib/exec/for_each.hpp"

namespace semipic {
namespace {

struct OwnedPoints {
  Layout layout;
  Int3 extent;
  bool nodes;

  explicit OwnedPoints(const Field& field)
      : layout(field.layout()), extent(field.owned()), nodes(field.location() == Location::node) {}

  std::size_t count() const { return static_cast<std::size_t>(product(extent)); }
  SEMIPIC_HD Int3 at(std::size_t number) const { return point_at(static_cast<int>(number), extent); }
  /// The point's volume, in cells.
  SEMIPIC_HD double volume(Int3 point) const {
    double share = 1;
    SEMIPIC_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      if (nodes && point[axis] == 0 && is_wall(layout.low[axis])) share /= 2;
      if (nodes && point[axis] == layout.cells[axis]) share /= 2;
    }
    return share;
  }
};

template <class T>
struct AddSquares {
  OwnedPoints points;
  FieldView<T> field;

  SEMIPIC_HD void operator()(std::size_t number, Sums<3>& sums) const {
    const Int3 point = points.at(number);
    const Real3 value = vec_cast<double>(field.vector(points.layout.index(point)));
    SEMIPIC_UNROLL
    for (int axis = 0; axis < 3; ++axis) sums[axis] += points.volume(point) * value[axis] * value[axis];
  }
};

template <class T>
struct AddCrossProducts {
  OwnedPoints points;
  FieldView<T> e, b;

  SEMIPIC_HD void operator()(std::size_t number, Sums<3>& sums) const {
    const Int3 node = points.at(number);
    Real3 b_sum;
    for (int corner = 0; corner < 8; ++corner) {
      const Int3 cell = node - Int3{corner & 1, (corner >> 1) & 1, corner >> 2};
      b_sum = b_sum + vec_cast<double>(b.vector(points.layout.index(cell)));
    }
    const Real3 flux = cross(vec_cast<double>(e.vector(points.layout.index(node))), b_sum);
    SEMIPIC_UNROLL
    for (int axis = 0; axis < 3; ++axis) sums[axis] += points.volume(node) * flux[axis] / 8;
  }
};

template <class T>
struct Contract {
  BoxValues values;
  int axis;
  AxisMatrix matrix;
  Int3 extent;
  double* out;

  SEMIPIC_HD void operator()(Int3 point) const {
    const int row = point[axis];
    const int stride = values.stride[axis];
    const std::int64_t line = std::int64_t{point.x} * (axis == 0 ? 0 : values.stride.x) +
                              std::int64_t{point.y} * (axis == 1 ? 0 : values.stride.y) +
                              std::int64_t{point.z} * (axis == 2 ? 0 : values.stride.z);
    double real = 0, imaginary = 0;
    const auto add = [&](int place, double weight_real, double weight_imaginary) {
      const std::int64_t from = line + std::int64_t{place} * stride;
      const double a = static_cast<const T*>(values.real)[from];
      const double b = values.imaginary == nullptr ? 0 : values.imaginary[from];
      real += a * weight_real - b * weight_imaginary;
      imaginary += a * weight_imaginary + b * weight_real;
    };
    if (const AxisMatrix::Waves& waves = matrix.waves; waves.modes != nullptr) {
      const std::int64_t mode = (waves.modes[row] % waves.period + waves.period) % waves.period;
      const std::int64_t advance = 2 * mode % waves.period;
      std::int64_t root = mode * waves.first % waves.period;
      for (int i = 0; i < waves.points; ++i) {
        const double share = i == waves.low_wall || i == waves.high_wall ? 0.5 : 1;
        add(i, share * matrix.entries[root].real, share * matrix.entries[root].imaginary);
        root += root + advance < waves.period ? advance : advance - waves.period;
      }
    } else {
      for (int k = matrix.row_begin[row]; k < matrix.row_begin[row + 1]; ++k)
        add(matrix.entries[k].point, matrix.entries[k].real, matrix.entries[k].imaginary);
    }
    const std::int64_t to = (std::int64_t{point.z} * extent.y + point.y) * extent.x + point.x;
    out[to] = real;
    out[to + product(extent)] = imaginary;
  }
};

struct Kernels final : FieldSumKernels {
  void squares(Executor& exec, const Field& vector, double* out) const override {
    const OwnedPoints points(vector);
    with_scalar(vector.scalar(), [&](auto zero) {
      using T = decltype(zero);
      sum<3>(exec, points.count(), AddSquares<T>{points, vector.view<T>()}, out);
    });
  }

  void cross_products(Executor& exec, const Field& e, const Field& b, double* out) const override {
    const OwnedPoints points(e);
    with_scalar(e.scalar(), [&](auto zero) {
      using T = decltype(zero);
      sum<3>(exec, points.count(), AddCrossProducts<T>{points, e.view<T>(), b.view<T>()}, out);
    });
  }

  void contract(Executor& exec, const BoxValues& values, int axis, const AxisMatrix& matrix, Int3 extent,
                double* out) const override {
    with_scalar(values.scalar, [&](auto zero) {
      for_each(exec, extent, Contract<decltype(zero)>{values, axis, matrix, extent, out});
    });
  }
};

}  // namespace

SEMIPIC_EXPORT_KERNELS(FieldSumKernels, Kernels)

}  // namespace semipic
