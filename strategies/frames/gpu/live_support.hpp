// The nodes that one lane's particle touches along the live axes, and its weights on them.
#pragma once

#include "lib/data/field.hpp"
#include "lib/exec/warp.hpp"
#include "strategies/frames/live_axes.hpp"

namespace semipic {

template <Shape shape, int dims, class Real>
struct LiveSupport {
  static constexpr int side = support_of(shape);

  int part[dims][side];
  Real w[dims][side];

  SEMIPIC_DEVICE LiveSupport(const LiveAxes& axes, Int3 cell, const Vec3<Real>& offset) {
#pragma unroll
    for (int axis = 0; axis < dims; ++axis) {
#pragma unroll
      for (int n = 0; n < side; ++n) {
        part[axis][n] = axes.part(axis, cell[axis] + first_node_of(shape) + n);
        w[axis][n] = weight<shape>(n, offset[axis]);
      }
    }
  }

  template <int axis = dims - 1, class T>
  SEMIPIC_DEVICE Vec3<Real> gather(const Vec3<const T*>& planes, unsigned index = 0) const {
    if constexpr (axis < 0) {
      return {static_cast<Real>(planes.x[index]), static_cast<Real>(planes.y[index]), static_cast<Real>(planes.z[index])};
    } else {
      Vec3<Real> value = w[axis][0] * gather<axis - 1>(planes, index + part[axis][0]);
#pragma unroll
      for (int n = 1; n < side; ++n) value = value + w[axis][n] * gather<axis - 1>(planes, index + part[axis][n]);
      return value;
    }
  }
};

template <class T>
Vec3<const T*> vector_planes(const Field& field) {
  const FieldView<T> view = field.view<T>();
  return {view.data, view.data + view.points, view.data + 2 * view.points};
}

}  // namespace semipic
