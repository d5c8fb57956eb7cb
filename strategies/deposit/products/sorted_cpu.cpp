// `deposit=sorted` on the CPU, the papers' conventional kernel: each cell sums the products W W' of its 8 or
// 27 weights directly, the 36 or 378 of the upper triangle, and flushes them once.
#include <array>

#include "strategies/deposit/deposits.hpp"
#include "strategies/frames/cpu/deposit_kernel.hpp"

namespace semipic::cpu {
namespace {

template <Shape particle_shape>
struct DirectForm {
  static constexpr Shape shape = particle_shape;
  static constexpr int factors = CellNodes<shape>::nodes;
  static constexpr int products = factors * (factors + 1) / 2;

  static constexpr FactorPair factors_of(int product) {
    int row = 0;
    for (; product >= factors - row; ++row) product -= factors - row;
    return {row, row + product};
  }

  template <class P>
  SEMIPIC_HD static void evaluate(const Vec3<P>& offset, std::array<P, factors>& weights) {
    std::array<P, WeightForm<shape>::factors> parts;
    WeightForm<shape>::evaluate(offset, parts);
    SEMIPIC_UNROLL
    for (int node = 0; node < factors; ++node) {
      const FactorPair pair = WeightForm<shape>::factors_of(node);
      weights[node] = parts[pair.left] * parts[pair.right];
    }
  }

  /// Pairs of nodes that differ only by swaps along an axis have the same product, and share a block.
  template <int width, class Real, class Add>
  SEMIPIC_HD static void for_each_block(const Real* sums, const Add& add) {
    for_each_node_pair<shape>([&](int /*number*/, Int3 low, Int3 distance) {
      const int row = CellNodes<shape>::number_of(low);
      const int column = CellNodes<shape>::number_of(low + distance);
      add(low, distance, sums + (row * factors - row * (row + 1) / 2 + column) * width);
    });
  }
};

}  // namespace
}  // namespace semipic::cpu

namespace semipic {

std::unique_ptr<Deposit> make_sorted_cpu() {
  return std::make_unique<cpu::TiledDeposit<Deposit>>(cpu::make_cell_deposit<cpu::DirectForm>);
}

}  // namespace semipic
