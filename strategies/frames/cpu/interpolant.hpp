// The gather sum W F of a nodal vector field F, as a polynomial in the offset from the centre of one cell.
// It is built once for the cell, and then takes 7 (CIC) or 26 (TSC) multiply-adds per component.
#pragma once

#include <array>

#include "lib/data/field.hpp"
#include "strategies/frames/cpu/cell_nodes.hpp"
#include "strategies/frames/cpu/instruction_set.hpp"

namespace semipic::cpu {

/// With `dims` below 3, the field varies along only the first axes of the nodes and offsets that it is given.
template <class Isa, class Real, Shape shape, int dims = 3>
class Interpolant {
 public:
  template <class View>
  [[gnu::noinline]] Interpolant(const View& field, const CellNodes<shape>& nodes) {
    std::array<Vector, terms> values;
    SEMIPIC_UNROLL
    for (int node = 0; node < terms; ++node) {
      const auto value = field.vector(nodes.index(CellNodes<shape>::node_at(node)));
      values[node] = Vector{value.x, value.y, value.z, 0};
    }
    values = to_powers<1>(values);
    if constexpr (dims > 1) values = to_powers<side>(values);
    if constexpr (dims > 2) values = to_powers<side * side>(values);
    SEMIPIC_UNROLL
    for (int term = 0; term < terms; ++term) store(coefficients_[term].data(), pack_cast<Real>(values[term]));
  }

  template <class P>
  SEMIPIC_HD Vec3<P> at(const Vec3<P>& offset) const {
    const Vec3<P> t{offset.x - Real{0.5}, offset.y - Real{0.5}, offset.z - Real{0.5}};
    return {horner<dims - 1>(t, 0, 0), horner<dims - 1>(t, 0, 1), horner<dims - 1>(t, 0, 2)};
  }

 private:
  static constexpr int side = CellNodes<shape>::side;
  static constexpr int terms = power_of(side, dims);
  using Vector = Pack<double, 4>;  ///< x, y, z and a spare

  /// From values on the nodes to coefficients of the powers, along the axis whose nodes lie `stride` apart.
  template <int stride>
  SEMIPIC_HD static std::array<Vector, terms> to_powers(const std::array<Vector, terms>& values) {
    std::array<Vector, terms> powers;
    SEMIPIC_UNROLL
    for (int term = 0; term < terms; ++term) {
      const int power = term / stride % side;
      const int first = term - power * stride;
      powers[term] = weight_coefficient(shape, 0, power) * values[first];
      SEMIPIC_UNROLL
      for (int node = 1; node < side; ++node) {
        powers[term] += weight_coefficient(shape, node, power) * values[first + node * stride];
      }
    }
    return powers;
  }

  /// The polynomial in the axes up to `axis` that multiplies the powers `outer` of the others.
  template <int axis, class P>
  SEMIPIC_HD P horner(const Vec3<P>& t, int outer, int component) const {
    if constexpr (axis < 0) {
      return broadcast<Isa, P>(coefficients_[outer][component]);
    } else {
      P sum = horner<axis - 1>(t, outer * side + side - 1, component);
      SEMIPIC_UNROLL
      for (int power = side - 2; power >= 0; --power) {
        sum = sum * t[axis] + horner<axis - 1>(t, outer * side + power, component);
      }
      return sum;
    }
  }

  std::array<std::array<Real, 4>, terms> coefficients_;
};

}  // namespace semipic::cpu
