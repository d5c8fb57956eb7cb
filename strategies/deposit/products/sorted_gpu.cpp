// `deposit=sorted` on a GPU: the same tiles as `mma`, multiplied by the vector units.
#include "strategies/deposit/deposits.hpp"
#include "strategies/deposit/products/weight_products.hpp"

namespace semipic {
namespace {

struct VectorEngine {
  static constexpr int padding = 2;  // lanes read one column of eight different rows
  static constexpr bool supports(Scalar /*compute*/, Shape /*shape*/) { return true; }

  template <class Products>
  SEMIPIC_DEVICE static void multiply(Products& p, int count) {
    const int lane = warp::lane();
#pragma unroll 1
    for (int particle = 0; particle < count; particle += 2) {
#pragma unroll
      for (int ij = 0; ij < Products::tiles * Products::tiles; ++ij) {
        const int i = ij / Products::tiles;
        const int j = ij % Products::tiles;
        if (j < i) continue;
#pragma unroll
        for (int r = 0; r < Lanes::results; ++r) {
          const auto weights = p.table.two(p.weight_row(i, Lanes::d_row(lane)), particle) *
                               p.table.two(p.weight_row(j, Lanes::d_column(lane, r)), particle);
#pragma unroll
          for (int entry = 0; entry < Products::entries; ++entry) {
            const auto coefficient = p.table.two(p.coefficient_row(entry), particle);
            p.sum[entry][i][j].entry[r] += weights.first * coefficient.first;
            p.sum[entry][i][j].entry[r] += weights.second * coefficient.second;
          }
        }
      }
    }
  }
};

}  // namespace

std::unique_ptr<Deposit> make_sorted_gpu() { return std::make_unique<WeightProductDeposit<VectorEngine>>(); }

}  // namespace semipic
