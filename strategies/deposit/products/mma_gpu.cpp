// `deposit=mma` and `deposit=mma-tf32`: the papers' products D += A B on matrix cores, with A_ak = w_ak k_k
// and B_kb = w_bk. A bin is one support group, since TSC particles are binned by their nearest node.
#include "strategies/deposit/deposits.hpp"
#include "strategies/deposit/products/weight_products.hpp"

namespace semipic {
namespace {

/// FP64 8 x 8 x 4 tiles: one for CIC, and the upper ten of sixteen for TSC.
struct Fp64Engine {
  static constexpr int padding = tile_padding;
  static constexpr bool supports(Scalar compute, Shape /*shape*/) { return compute == Scalar::f64; }

  template <class Products>
  SEMIPIC_DEVICE static void multiply(Products& p, int count) {
    const int lane = warp::lane();
#pragma unroll 1
    for (int first = 0; first < count; first += batch_size) {
#pragma unroll
      for (int i = 0; i < Products::tiles; ++i) {
#pragma unroll
        for (int entry = 0; entry < Products::entries; ++entry) {
          const Two<double> a = p.table.operand(p.weight_row(i, Lanes::a_row(lane)), first) *
                                p.table.operand(p.coefficient_row(entry), first);
#pragma unroll
          for (int j = i; j < Products::tiles; ++j) {
            multiply_8x8(p.sum[entry][i][j], a,
                         p.table.operand(p.weight_row(j, Lanes::b_column(lane)), first));
          }
        }
      }
    }
  }
};

/// TF32 16 x 16 x 8 tiles over the 27 TSC nodes, padded to 32. The lower of the four tiles is skipped.
struct Tf32Engine {
  static constexpr int padding = tile_padding;
  static constexpr bool supports(Scalar compute, Shape shape) {
    return has_tf32 && compute == Scalar::f32 && shape == Shape::tsc;
  }

  template <class Products>
  SEMIPIC_DEVICE static void multiply(Products& p, int count) {
    const int row = Lanes::a_row(warp::lane());
#pragma unroll 1
    for (int first = 0; first < count; first += batch_size) {
      const auto weights = [&](int tile) { return p.table.operand(p.weight_row(tile, row), first); };
#pragma unroll
      for (int i = 0; i < Products::tiles; i += 2) {
#pragma unroll
        for (int entry = 0; entry < Products::entries; ++entry) {
          const Two<float> coefficient = p.table.operand(p.coefficient_row(entry), first);
#pragma unroll
          for (int j = i; j < Products::tiles; ++j) {
            multiply_16x8(p.sum[entry][i][j], p.sum[entry][i + 1][j], weights(i) * coefficient,
                          weights(i + 1) * coefficient, weights(j));
          }
        }
      }
    }
  }
};

}  // namespace

std::unique_ptr<Deposit> make_mma_gpu() { return std::make_unique<WeightProductDeposit<Fp64Engine>>(); }
std::unique_ptr<Deposit> make_mma_tf32_gpu() { return std::make_unique<WeightProductDeposit<Tf32Engine>>(); }

}  // namespace semipic
