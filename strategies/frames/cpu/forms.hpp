// A form is a set of functions of a particle's offset, each the product of two of a few factors:
//
//   Form::factors, Form::evaluate(offset, factors)   how many factors there are, and their values
//   Form::products, Form::factors_of(product)        how many functions, and the two factors of each
//
// A form of the mass matrix also turns the sums of its functions over a cell into those of W W':
//
//   Form::for_each_block<width>(sums, add)           calls add(low node, distance, `width` sums)
#pragma once

#include <array>

#include "lib/core/vec3.hpp"
#include "lib/physics/shape.hpp"

namespace semipic::cpu {

struct FactorPair {
  int left, right;
};

/// Every f_i(x) f_j(y) f_k(z), with i fastest, of the functions f that `Basis` has along one axis.
template <class Basis>
struct SeparableForm {
  static constexpr int side = Basis::size;
  static constexpr int factors = side * side + side;
  static constexpr int products = side * side * side;

  static constexpr FactorPair factors_of(int product) { return {product % side, side + product / side}; }

  template <class P>
  SEMIPIC_HD static void evaluate(const Vec3<P>& offset, std::array<P, factors>& values) {
    const std::array<P, side> x = Basis::at(offset.x);
    const std::array<P, side> y = Basis::at(offset.y);
    const std::array<P, side> z = Basis::at(offset.z);
    SEMIPIC_UNROLL
    for (int i = 0; i < side; ++i) values[i] = x[i];
    SEMIPIC_UNROLL
    for (int jk = 0; jk < side * side; ++jk) values[side + jk] = y[jk % side] * z[jk / side];
  }
};

template <Shape shape>
struct WeightBasis {
  static constexpr int size = support_of(shape);

  template <class P>
  SEMIPIC_HD static std::array<P, size> at(const P& s) {
    std::array<P, size> weights;
    SEMIPIC_UNROLL
    for (int node = 0; node < size; ++node) weights[node] = weight<shape>(node, s);
    return weights;
  }
};

/// The weights W on the nodes of the support.
template <Shape shape>
using WeightForm = SeparableForm<WeightBasis<shape>>;

}  // namespace semipic::cpu
