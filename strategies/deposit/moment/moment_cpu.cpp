// `deposit=moment` on the CPU. Along an axis every product of two weights is a polynomial of degree 2 (CIC)
// or 4 (TSC), so 27 or 125 moments of a cell's particles give its whole mass matrix. The moments are taken in
// the Bernstein basis s^k (1 - s)^(degree - k), where no term cancels another, which matters in FP32.
#include <array>

#include "strategies/deposit/deposits.hpp"
#include "strategies/deposit/moment/bernstein.hpp"
#include "strategies/frames/cpu/deposit_kernel.hpp"

namespace semipic::cpu {
namespace {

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
