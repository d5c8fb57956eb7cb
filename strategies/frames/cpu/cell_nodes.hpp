// The nodes that the particles of one cell touch.
#pragma once

#include <array>

#include "lib/data/field.hpp"
#include "lib/data/live_axes.hpp"
#include "lib/physics/mass_stencil.hpp"

namespace semipic::cpu {

constexpr int power_of(int base, int exponent) {
  return exponent == 0 ? 1 : base * power_of(base, exponent - 1);
}

/// A vector field of either type. The branch spares a kernel an instance for each.
class AnyVectorField {
 public:
  explicit AnyVectorField(const Field& field) {
    if (field.scalar() == Scalar::f32) {
      single_ = field.view<float>();
    } else {
      full_ = field.view<double>();
    }
  }
  explicit AnyVectorField(const FieldView<double>& field) : full_(field) {}
  bool empty() const { return full_.data == nullptr && single_.data == nullptr; }
  SEMIPIC_HD Real3 vector(int index) const {
    return full_.data != nullptr ? full_.vector(index) : vec_cast<double>(single_.vector(index));
  }

 private:
  FieldView<double> full_{};
  FieldView<float> single_{};
};

template <Shape shape>
class CellNodes {
 public:
  static constexpr int side = support_of(shape);
  static constexpr int nodes = side * side * side;

  /// Nodes are numbered with x fastest.
  static constexpr Int3 node_at(int number) {
    return {number % side, number / side % side, number / (side * side)};
  }
  static constexpr int number_of(Int3 node) { return (node.z * side + node.y) * side + node.x; }

  SEMIPIC_HD CellNodes(const Layout& layout, Int3 cell) {
    SEMIPIC_UNROLL
    for (int i = 0; i < side; ++i) {
      const int step = first_node_of(shape) + i;
      parts_[i] = {layout.stored(0, cell.x + step), layout.stored(1, cell.y + step) * layout.extent.x,
                   layout.stored(2, cell.z + step) * layout.extent.x * layout.extent.y};
    }
  }

  /// In the order of the live axes.
  SEMIPIC_HD CellNodes(const LiveAxes& axes, Int3 cell) {
    SEMIPIC_UNROLL
    for (int i = 0; i < side; ++i) {
      const int step = first_node_of(shape) + i;
      parts_[i] = {axes.part(0, cell.x + step), axes.part(1, cell.y + step), axes.part(2, cell.z + step)};
    }
  }

  /// Layout::index of a node, counted from the support's first.
  SEMIPIC_HD int index(Int3 node) const { return parts_[node.x].x + parts_[node.y].y + parts_[node.z].z; }

 private:
  std::array<Int3, side> parts_;
};

/// Calls `visit(number, low node, distance)` for each block of the mass matrix in a support, with x fastest.
template <Shape shape, class Visit>
SEMIPIC_HD void for_each_node_pair(const Visit& visit) {
  constexpr int pairs = pairs_of(shape);
  for (int k = 0; k < pairs; ++k) {
    for (int j = 0; j < pairs; ++j) {
      SEMIPIC_UNROLL
      for (int i = 0; i < pairs; ++i) {
        const Vec3<NodePair> pair{pair_at(shape, i), pair_at(shape, j), pair_at(shape, k)};
        visit((k * pairs + j) * pairs + i, Int3{pair.x.low, pair.y.low, pair.z.low},
              Int3{pair.x.distance, pair.y.distance, pair.z.distance});
      }
    }
  }
}

}  // namespace semipic::cpu
