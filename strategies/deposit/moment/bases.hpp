// The polynomials in the centred offset that turn a cell's moments into its mass matrix and current.
#pragma once

#include "lib/exec/vendor.hpp"
#include "lib/physics/mass_stencil.hpp"

namespace semipic {

/// Polynomials along one axis: the products of two weights.
template <Shape shape>
struct PairBasis {
  static constexpr int functions = pairs_of(shape);
  static constexpr int powers = 2 * support_of(shape) - 1;
  SEMIPIC_HD static constexpr double coefficient(int function, int power) {
    const NodePair pair = pair_at(shape, function);
    return product_coefficient(shape, pair.low, pair.low + pair.distance, power);
  }
};

/// The weights themselves.
template <Shape shape>
struct NodeBasis {
  static constexpr int functions = support_of(shape);
  static constexpr int powers = support_of(shape);
  SEMIPIC_HD static constexpr double coefficient(int function, int power) {
    return weight_coefficient(shape, function, power);
  }
};

/// A basis's coefficients, worked out by the compiler.
template <class Basis>
struct BasisCoefficients {
  double of[Basis::functions][Basis::powers] = {};
  SEMIPIC_HD constexpr BasisCoefficients() {
    for (int function = 0; function < Basis::functions; ++function) {
      for (int power = 0; power < Basis::powers; ++power)
        of[function][power] = Basis::coefficient(function, power);
    }
  }
};

/// Turns powers into basis functions along one axis, with constant coefficients once the caller is unrolled.
template <class Basis, class Moment>
SEMIPIC_DEVICE double combine(int function, const Moment& moment) {
  constexpr BasisCoefficients<Basis> coefficients;
  double sum = 0;
#pragma unroll
  for (int power = 0; power < Basis::powers; ++power) {
    if (const double c = coefficients.of[function][power]; c != 0) sum += c * moment(power);
  }
  return sum;
}

}  // namespace semipic
