// `deposit=moment` on the CPU. Along an axis every product of two weights is a polynomial of degree 2 (CIC)
// or 4 (TSC), so 27 or 125 moments of a cell's particles give its whole mass matrix. The moments are taken in
// the Bernstein basis s^k (1 - s)^(degree - k), where no term cancels another, which matters in FP32.
#include <array>

#include "strategies/deposit/deposits.hpp"
#include "strategies/frames/cpu/deposit_kernel.hpp"

namespace semipic::cpu {
namespace {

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

constexpr int tsc_pairs = pairs_of(Shape::tsc);
constexpr int tsc_moments = BernsteinBasis<Shape::tsc>::size;

/// [pair][k]: the products of two TSC weights in the basis. For CIC they are the basis itself.
constexpr auto tsc_products = [] {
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

template <Shape particle_shape>
struct MomentForm : SeparableForm<BernsteinBasis<particle_shape>> {
  static constexpr Shape shape = particle_shape;

  template <int width, class Real, class Add>
  SEMIPIC_HD static void for_each_block(const Real* moments, const Add& add) {
    const auto add_all = [&](const Real* blocks) {
      for_each_node_pair<shape>(
          [&](int number, Int3 low, Int3 distance) { add(low, distance, blocks + number * width); });
    };
    if constexpr (shape == Shape::cic) {
      add_all(moments);
    } else {
      const auto along_x = to_tsc_pairs<tsc_moments * tsc_moments, width>(moments);
      const auto along_y = to_tsc_pairs<tsc_moments, tsc_pairs * width>(along_x.data());
      add_all(to_tsc_pairs<1, tsc_pairs * tsc_pairs * width>(along_y.data()).data());
    }
  }
};

}  // namespace

CellDeposit moment_cell_deposit(const DepositTask& task, Simd simd) {
  return make_cell_deposit<MomentForm>(task, simd);
}

}  // namespace semipic::cpu

namespace semipic {

std::unique_ptr<Deposit> make_moment_cpu() {
  return std::make_unique<cpu::TiledDeposit<Deposit>>(cpu::moment_cell_deposit);
}

}  // namespace semipic
