// The nodes that one particle touches and its weights on them, for kernels with a thread per particle.
#pragma once

#include "lib/data/field.hpp"
#include "lib/physics/shape.hpp"

namespace semipic {

template <Shape shape, class Real>
struct Support {
  static constexpr int size = support_of(shape);

  /// By node along each axis. A node's Layout::index is the sum of its three parts.
  Int3 part[size];
  Vec3<Real> w[size];

  SEMIPIC_HD Support(const Layout& layout, Int3 cell, const Vec3<Real>& offset) {
    SEMIPIC_UNROLL
    for (int n = 0; n < size; ++n) {
      const int shift = first_node_of(shape) + n;
      part[n] = {layout.stored(0, cell.x + shift), layout.stored(1, cell.y + shift) * layout.extent.x,
                 layout.stored(2, cell.z + shift) * layout.extent.x * layout.extent.y};
      w[n] = {weight<shape>(n, offset.x), weight<shape>(n, offset.y), weight<shape>(n, offset.z)};
    }
  }

  /// Calls `visit(index, weight)` for each node.
  template <class Visit>
  SEMIPIC_HD void for_each_node(const Visit& visit) const {
    for (int k = 0; k < size; ++k) {
      for (int j = 0; j < size; ++j) {
        SEMIPIC_UNROLL
        for (int i = 0; i < size; ++i) visit(part[i].x + part[j].y + part[k].z, w[i].x * (w[j].y * w[k].z));
      }
    }
  }

  template <class T>
  SEMIPIC_HD Vec3<Real> gather(const FieldView<T>& field) const {
    Vec3<Real> value;
    for_each_node(
        [&](int index, Real share) { value = value + share * vec_cast<Real>(field.vector(index)); });
    return value;
  }
};

}  // namespace semipic
