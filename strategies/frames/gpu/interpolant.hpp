// A nodal vector field inside one cell, as a polynomial in the centred offset t = s - 1/2. It equals the
// gather with the particle's weights, at 7 multiplications per CIC component in place of 20.
#pragma once

#include "lib/data/field.hpp"
#include "lib/exec/warp.hpp"
#include "lib/physics/shape.hpp"

namespace semipic {

template <class Real, class X>
SEMIPIC_DEVICE Vec3<Real> centred(const Vec3<X>& offset) {
  return vec_cast<Real>(offset) - Vec3<Real>{0.5F, 0.5F, 0.5F};
}

/// Lives in shared memory, one for each warp.
template <Shape shape, class Real>
struct alignas(16) Interpolant {
  static constexpr int side = support_of(shape);
  static constexpr int terms = side * side * side;
  static constexpr int padded = shape == Shape::cic ? 8 : 32;  // divides the warp

  Real coefficient[3 * padded];

  /// Each lane takes one node, and the lanes turn values into coefficients one axis at a time. Call
  /// warp::sync before `at`.
  template <class T>
  SEMIPIC_DEVICE void load(const FieldView<T>& field, const Layout& layout, Int3 cell) {
    const int lane = warp::lane();
    const int term = min(lane % padded, terms - 1);
    const Int3 digit{term % side, term / side % side, term / (side * side)};
    constexpr int first = first_node_of(shape);
    const int index = layout.index(cell + digit + Int3{first, first, first});
#pragma unroll
    for (int base = 0; base < 3 * padded; base += warp::size) {
      const int component = (base + lane) / padded;
      Real value = component < 3 ? static_cast<Real>(field(component, index)) : 0;
      value = along_axis(value, digit.x, 1);
      value = along_axis(value, digit.y, side);
      value = along_axis(value, digit.z, side * side);
      if (component < 3) coefficient[base + lane] = value;
    }
  }

  SEMIPIC_DEVICE Vec3<Real> at(const Vec3<Real>& t) const {
    return {horner<2>(coefficient, t), horner<2>(coefficient + padded, t),
            horner<2>(coefficient + 2 * padded, t)};
  }

 private:
  SEMIPIC_DEVICE static Real along_axis(Real value, int power, int stride) {
    Real sum = 0;
#pragma unroll
    for (int node = 0; node < side; ++node) {
      const Real at_node = warp::from_lane(value, warp::lane() + (node - power) * stride);
      sum += static_cast<Real>(weight_coefficient(shape, node, power)) * at_node;
    }
    return sum;
  }

  template <int axis>
  SEMIPIC_DEVICE static Real horner(const Real* c, const Vec3<Real>& t) {
    if constexpr (axis < 0) {
      return *c;
    } else {
      constexpr int stride = axis == 0 ? 1 : axis == 1 ? side : side * side;
      Real value = horner<axis - 1>(c + (side - 1) * stride, t);
#pragma unroll
      for (int power = side - 2; power >= 0; --power)
        value = value * t[axis] + horner<axis - 1>(c + power * stride, t);
      return value;
    }
  }
};

}  // namespace semipic
