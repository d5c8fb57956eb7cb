// The basis s^k (1 - s)^(degree - k) of the CPU's moments, and the products of two weights in it.
// For s in [0, 1) no function of the basis is negative, and no coefficient is either. Turning moments into
// products of weights thus subtracts nothing, and a small product keeps its digits even in FP32.
#pragma once

#include <array>

#include "lib/physics/mass_stencil.hpp"

namespace semipic::cpu {

template <Shape shape>
struct BernsteinBasis {
  static constexpr int size = 2 * reach_of(shape) + 1;

  template <class P>
  SEMIPIC_HD static std::array<P, size> at(const P& s) {
    const P rest = 1 - s;
    const P low = rest * rest;
    const P middle = rest * s;
    const P high = s * s;
    if constexpr (shape == Shape::cic) {
      return {low, middle, high};
    } else {
      return {low * low, low * middle, middle * middle, middle * high, high * high};
    }
  }
};

inline constexpr int tsc_pairs = pairs_of(Shape::tsc);
inline constexpr int tsc_moments = BernsteinBasis<Shape::tsc>::size;

/// [pair][k]: the products of two TSC weights in the basis. For CIC they are the basis itself.
inline constexpr auto tsc_products = [] {
  // [node][k]: the three weights over (1 - s)^2, s (1 - s) and s^2. Multiplying two functions adds their k.
  constexpr std::array<std::array<double, 3>, 3> weights{{{0.5, 0, 0}, {0.5, 2, 0.5}, {0, 0, 0.5}}};
  std::array<std::array<double, tsc_moments>, tsc_pairs> products{};
  for (int pair = 0; pair < tsc_pairs; ++pair) {
    const NodePair nodes = pair_at(Shape::tsc, pair);
    for (int a = 0; a < 3; ++a) {
      for (int b = 0; b < 3; ++b)
        products[pair][a + b] += weights[nodes.low][a] * weights[nodes.low + nodes.distance][b];
    }
  }
  return products;
}();

/// From [outer][moment][inner] to [outer][pair][inner].
template <int outer, int inner, class Real>
SEMIPIC_HD std::array<Real, outer * tsc_pairs * inner> to_tsc_pairs(const Real* moments) {
  std::array<Real, outer * tsc_pairs * inner> pairs;
  for (int line = 0; line < outer; ++line) {
#pragma omp simd
    for (int i = 0; i < inner; ++i) {
      SEMIPIC_UNROLL
      for (int pair = 0; pair < tsc_pairs; ++pair) {
        Real sum = -0.0;
        SEMIPIC_UNROLL
        for (int k = 0; k < tsc_moments; ++k) {
          const auto coefficient = static_cast<Real>(tsc_products[pair][k]);
          if (coefficient != 0) sum += coefficient * moments[(line * tsc_moments + k) * inner + i];
        }
        pairs[(line * tsc_pairs + pair) * inner + i] = sum;
      }
    }
  }
  return pairs;
}

}  // namespace semipic::cpu
