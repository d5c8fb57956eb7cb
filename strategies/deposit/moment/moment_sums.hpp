// The moment form as an accumulator for cell_deposit.hpp: a product of weights is a polynomial in the offset,
// so a cell's moments give its mass matrix, current and charge. The moments are FP64 on every level.
#pragma once

#include "strategies/deposit/moment/bases.hpp"
#include "strategies/deposit/moment/moment_tiles.hpp"
#include "strategies/frames/gpu/flush.hpp"

namespace semipic {

/// A source for flush.hpp: one quantity's sums over basis function `x` and every function of y and z.
template <class Basis, Shape shape, class Emit>
SEMIPIC_DEVICE void expand_moments(const MomentArray<shape>& moments, int quantity, int x, const Emit& emit) {
  constexpr int powers = Basis::powers;
  constexpr BasisCoefficients<Basis> coefficients;
  double plane[powers][powers] = {};
#pragma unroll
  for (int a = 0; a < powers; ++a) {
    double coefficient = 0;
#pragma unroll
    for (int function = 0; function < Basis::functions; ++function) {
      if (x == function) coefficient = coefficients.of[function][a];
    }
#pragma unroll
    for (int bc = 0; bc < powers * powers; ++bc) {
      plane[bc / powers][bc % powers] +=
          coefficient * moments(quantity, a * moments.powers + bc / powers, bc % powers);
    }
  }
#pragma unroll
  for (int y = 0; y < Basis::functions; ++y) {
    double line[powers];
#pragma unroll
    for (int c = 0; c < powers; ++c) line[c] = combine<Basis>(y, [&](int b) { return plane[b][c]; });
#pragma unroll
    for (int z = 0; z < Basis::functions; ++z) emit(y, z, combine<Basis>(z, [&](int c) { return line[c]; }));
  }
}

template <class L, Shape shape, bool with_current = true>
class MomentSums {
  using Tiles = MomentTiles<shape>;

 public:
  using Level = L;
  using Real = typename L::MassCompute;
  static constexpr Shape relativistic_shape = shape;
  static constexpr int passes = 1;
  // Measured on an H100: CIC fits in 128 registers, and TSC needs nearly all 255. On AMD, two wavefronts
  // would take over half of a compute unit's shared memory, and leave half of its SIMDs idle.
  static constexpr int threads = shape == Shape::cic && warp::size == 32 ? 128 : 64;
  static constexpr int blocks = 4;

  struct Shared {
    typename Tiles::Table table;
    Interpolant<shape, Real> b;
  };

  SEMIPIC_DEVICE static bool reads_velocity(const DepositTarget<L>& /*target*/) { return with_current; }

  SEMIPIC_DEVICE MomentSums(Shared& shared, const DepositTarget<L>& target, Int3 cell, int /*pass*/ = 0)
      : shared_(shared), target_(target) {
    shared.b.load(target.b, target.layout, cell);
    shared.table.put(0, 1.0);
    warp::sync();
  }

  /// Only the first `count` lanes may have a charge.
  SEMIPIC_DEVICE void add(const Sample<L>& sample, int count) {
    Tiles::stage(shared_.table, centred<double>(sample.offset),
                 response_of(sample, shared_.b, target_.inverse_volume), with_current);
    warp::sync();
    if (count == warp::size) {  // with no branch between batches, their loads overlap the products
#pragma unroll
      for (int first = 0; first < warp::size; first += batch_size) tiles_.multiply(shared_.table, first);
    } else {
#pragma unroll 1
      for (int first = 0; first < count; first += batch_size) tiles_.multiply(shared_.table, first);
    }
    warp::sync();
  }

  SEMIPIC_DEVICE void flush(Int3 cell) {
    static_assert(MomentArray<shape>::size <= Tiles::Table::size);
    const MomentArray<shape> moments{shared_.table.value};
    tiles_.unpack(moments);
    warp::sync();
    if (target_.held.values != nullptr) return hold(moments);
    flush_mass<shape, block_entries>(target_, cell, 0, [&](int entry, int x, const auto& emit) {
      expand_moments<PairBasis<shape>>(moments, entry, x, emit);
    });
    if constexpr (with_current) {
      flush_current<shape>(target_, cell, [&](int plane, int x, const auto& emit) {
        expand_moments<NodeBasis<shape>>(moments, block_entries + plane, x, emit);
      });
    }
  }

 private:
  /// The warps of a launch take the parts of cells in turn, so a warp's number is that of its row.
  SEMIPIC_DEVICE void hold(const MomentArray<shape>& moments) const {
    constexpr CellRow row{shape};
    const unsigned number = blockIdx.x * (threads / warp::size) + warp::index_in_block();
    double* values = target_.held.values + std::size_t{number} * row.size();
    if (warp::lane() == 0) target_.held.filled[number] = 1;
#pragma unroll 1
    for (int item = warp::lane(); item < block_entries * pairs_of(shape); item += warp::size) {
      expand_moments<PairBasis<shape>>(moments, item % block_entries, item / block_entries,
                                       [&](int y, int z, double sum) {
                                         values[row.block({0, y, z}) + item] = sum;
                                       });
    }
    if (const int item = warp::lane(); with_current && item < row.planes * support_of(shape)) {
      expand_moments<NodeBasis<shape>>(moments, block_entries + item % row.planes, item / row.planes,
                                       [&](int y, int z, double sum) {
                                         values[row.node({0, y, z}) + item] = sum;
                                       });
    }
  }

  Shared& shared_;
  const DepositTarget<L>& target_;
  Tiles tiles_;
};

}  // namespace semipic
