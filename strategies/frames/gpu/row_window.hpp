// Vector fields on the nodes of a few cells along one row, in a warp's shared memory. A warp that walks
// through sorted particles gathers from it, and goes to the mesh only when they have left it. Axes are in the
// order of LiveAxes.
#pragma once

#include "lib/data/field.hpp"
#include "lib/data/live_axes.hpp"
#include "strategies/frames/gpu/hints.hpp"

namespace semipic {

/// Vector fields of one layout and type. The branch on the type spares a kernel an instance for each.
template <int count>
struct AnyVectorFields {
  const void* data[count];
  std::size_t points;
  bool single;

  template <class... Others>
  explicit AnyVectorFields(const Field& first, const Others&... others)
      : data{first.bytes().data(), others.bytes().data()...},
        points(first.layout().size()),
        single(first.scalar() == Scalar::f32) {}
};

template <Shape shape, int dims, class Real, int fields>
class RowWindow {
  static constexpr int side = support_of(shape);
  static constexpr int nodes = dims == 3 ? 8 : 16;
  static constexpr int rows = dims == 1 ? 1 : dims == 2 ? side : side * side;
  /// At one node along x, for one field; padded for the widest loads.
  static constexpr int width = (3 * rows * sizeof(Real) + 15) / 16 * 16 / sizeof(Real);

 public:
  struct alignas(16) Shared {
    Real value[fields][nodes][width];
  };

  SEMIPIC_DEVICE explicit RowWindow(Shared& shared) : shared_(shared) {}

  /// Gives each lane the fields at its particle, and returns its cell. `number` is that cell's, and does not
  /// fall from lane to lane. The window holds the first fields of `mesh`, and a lane may go without the last
  /// of those.
  template <int given>
  SEMIPIC_DEVICE Int3 gather(const LiveAxes& axes, const AnyVectorFields<given>& mesh, unsigned number,
                             const Vec3<Real>& offset, Vec3<Real> (&values)[fields], bool with_last = true) {
    Int3 cell;
    bool waiting = true;
    for (warp::Mask left = ~warp::Mask{0}; left != 0; left = warp::ballot(waiting)) {
      if (warp::ballot(waiting && number - first_ >= span_) != 0)
        move_to(axes, mesh, warp::from_lane(number, warp::lowest(left)));
      if (!waiting || number - first_ >= span_) continue;
      cell = {corner_.x + static_cast<int>(number - first_), corner_.y, corner_.z};
#pragma unroll
      for (int field = 0; field < fields; ++field) {
        if (with_last || field + 1 < fields)
          values[field] = sum<0>(shared_.value[field][number - first_], offset);
      }
      waiting = false;
    }
    return cell;
  }

 private:
  template <int axis>
  SEMIPIC_DEVICE static Vec3<Real> sum(const Real* at, const Vec3<Real>& offset) {
    if constexpr (axis == dims) {
      return {at[0], at[1], at[2]};
    } else {
      constexpr int stride = axis == 0 ? width : axis == 1 ? 3 * rows / side : 3;
      Vec3<Real> value = weight<shape>(0, offset[axis]) * sum<axis + 1>(at, offset);
#pragma unroll
      for (int n = 1; n < side; ++n)
        value = value + weight<shape>(n, offset[axis]) * sum<axis + 1>(at + n * stride, offset);
      return value;
    }
  }

  template <int given>
  SEMIPIC_DEVICE void move_to(const LiveAxes& axes, const AnyVectorFields<given>& mesh, unsigned number) {
    first_ = number;
    corner_ = axes.cell_at<dims>(number);
    span_ = min(nodes - side + 1, axes.cells.x - corner_.x);
    warp::sync();
    if (mesh.single) {
      load<float>(axes, mesh);
    } else {
      load<double>(axes, mesh);
    }
    warp::sync();
  }

  /// A lane takes one node of a row, and all its components.
  template <class T, int given>
  SEMIPIC_DEVICE void load(const LiveAxes& axes, const AnyVectorFields<given>& mesh) {
    const int lane = unhoisted_lane();
    constexpr int turns = (nodes * rows + warp::size - 1) / warp::size;
    const int node = min(lane % nodes, static_cast<int>(span_) + side - 2);
    const auto row_in = [lane](int turn) { return (turn * warp::size + lane) / nodes; };
    T loaded[turns][3 * fields];
#pragma unroll
    for (int turn = 0; turn < turns; ++turn) {
      const int row = min(row_in(turn), rows - 1);
      const Int3 step{node, dims == 3 ? row / side : row, row % side};
      unsigned index = 0;
#pragma unroll
      for (int axis = 0; axis < dims; ++axis)
        index += axes.part(axis, corner_[axis] + first_node_of(shape) + step[axis]);
#pragma unroll
      for (int n = 0; n < 3 * fields; ++n)
        loaded[turn][n] = static_cast<const T*>(mesh.data[n / 3])[n % 3 * mesh.points + index];
    }
#pragma unroll
    for (int turn = 0; turn < turns; ++turn) {
      if (row_in(turn) >= rows) continue;
#pragma unroll
      for (int n = 0; n < 3 * fields; ++n)
        shared_.value[n / 3][lane % nodes][3 * row_in(turn) + n % 3] = static_cast<Real>(loaded[turn][n]);
    }
  }

  Shared& shared_;
  unsigned first_ = 0, span_ = 0;  ///< the cells served
  Int3 corner_;                    ///< the first of them
};

}  // namespace semipic
