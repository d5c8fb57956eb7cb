// The papers' mass matrix of a cell, M_ab = sum_p w_ap k_p w_bp (TPIC Eq. 18), in 8 x 8 tiles of node pairs.
// An Engine does the products, on vector units or matrix cores; tiles below the diagonal are never needed.
//
// Each of the nine entries of k has its own tiles. The 8 nodes of CIC fill one, and the 27 of TSC, padded to
// 32, make four by four. M_ab = M_ba, so ten of those are computed:
//
//           b  0-7  8-15  16-23  24-26
//   a  0-7      x    x      x      x
//      8-15     .    x      x      x
//      16-23    .    .      x      x
//      24-26    .    .      .      x
//
// Even these repeat themselves, since swapping a and b along one axis alone changes no product of weights.
// Only the pairs with a <= b along every axis go to the mesh: 27 for CIC, and 216 for TSC.
#pragma once

#include "lib/exec/dispatch.hpp"
#include "strategies/deposit/deposits.hpp"
#include "strategies/frames/gpu/flush.hpp"
#include "strategies/frames/gpu/mma_tile.hpp"

namespace semipic {

/// The operands and results of one warp. It keeps `entries` of the 9 tensor entries.
template <class Real, Shape shape, int entry_count, int padding>
struct TileProducts {
  static constexpr int nodes = kinds_of(shape);
  static constexpr int tiles = (nodes + tile_side - 1) / tile_side;
  static constexpr int entries = entry_count;
  using Table = Staging<Real, nodes + block_entries, padding>;  ///< the weights, then the coefficients

  const Table& table;
  int first_entry;
  Tile<Real> sum[entries][tiles][tiles];

  /// Rows past the last node repeat it; their results are dropped.
  SEMIPIC_DEVICE static int weight_row(int tile, int row) { return min(tile * tile_side + row, nodes - 1); }
  SEMIPIC_DEVICE int coefficient_row(int entry) const { return nodes + first_entry + entry; }
};

/// The scalar mass matrix does not depend on the law of motion, so it needs no relativistic kernel.
struct AnyMass {};
template <Shape shape>
struct InertialMass {
  static constexpr Shape relativistic_shape = shape;
};

/// An accumulator for cell_deposit.hpp. An Engine has `padding` and `multiply(products, particle count)`.
template <class Engine, class L, Shape shape, bool scalar>
class WeightProducts : public std::conditional_t<scalar, AnyMass, InertialMass<shape>> {
 public:
  using Level = L;
  using Real = typename L::MassCompute;
  /// Ten tiles for each of nine entries would not fit in registers, so three warps share a TSC cell.
  static constexpr int passes = shape == Shape::tsc && !scalar ? 3 : 1;
  static constexpr int threads = shape == Shape::cic ? 128 : 64;
  static constexpr int blocks = shape == Shape::cic ? 5 : 4;
  using Products = TileProducts<Real, shape, scalar ? 1 : block_entries / passes, Engine::padding>;

  struct Shared {
    typename Products::Table table;
    Interpolant<shape, Real> b;
  };

  SEMIPIC_DEVICE static bool reads_velocity(const DepositTarget<L>& /*target*/) { return false; }

  SEMIPIC_DEVICE WeightProducts(Shared& shared, const DepositTarget<L>& target, Int3 cell, int pass)
      : shared_(shared), target_(target), products_{shared.table, pass * Products::entries, {}} {
    if constexpr (!scalar) shared.b.load(target.b, target.layout, cell);
    warp::sync();
  }

  SEMIPIC_DEVICE void add(const Sample<L>& sample, int count) {
    stage_weights(vec_cast<Real>(sample.offset));
    if constexpr (scalar) {
      shared_.table.put(Products::nodes, static_cast<Real>(sample.charge * target_.inverse_volume));
    } else {
      const Tensor<Real> mass = response_of(sample, shared_.b, target_.inverse_volume).mass;
#pragma unroll
      for (int entry = 0; entry < block_entries; ++entry)
        shared_.table.put(Products::nodes + entry, mass.entry[entry]);
    }
    warp::sync();
    Engine::multiply(products_, count);
    warp::sync();
  }

  SEMIPIC_DEVICE void flush(Int3 cell) {
    keep_distinct_entries();
    warp::sync();
    flush_mass<shape, Products::entries>(
        target_, cell, products_.first_entry, [&](int entry, int x_pair, const auto& emit) {
#pragma unroll
          for (int yz = 0; yz < pairs * pairs; ++yz)
            emit(yz / pairs, yz % pairs, distinct(entry, x_pair * pairs * pairs + yz));
        });
  }

 private:
  static constexpr int side = support_of(shape);
  static constexpr int pairs = pairs_of(shape);
  static_assert(Products::entries * pairs * pairs * pairs <= Products::Table::size);

  SEMIPIC_DEVICE void stage_weights(const Vec3<Real>& s) {
#pragma unroll
    for (int node = 0; node < Products::nodes; ++node) {
      const Int3 n = distance_of(shape, node);
      shared_.table.put(node, weight<shape>(n.x, s.x) * (weight<shape>(n.y, s.y) * weight<shape>(n.z, s.z)));
    }
  }

  /// The results take the table's place.
  SEMIPIC_DEVICE Real& distinct(int entry, int pair) {
    return shared_.table.value[pair * Products::entries + entry];
  }

  /// The place of nodes (a, b) among the distinct entries, or -1 if they only repeat another pair's value.
  SEMIPIC_DEVICE static int place_of(int a, int b) {
    const Int3 low = distance_of(shape, a);
    const Int3 high = distance_of(shape, b);
    if (b >= Products::nodes || low.x > high.x || low.y > high.y || low.z > high.z) return -1;
    const auto pair = [](int i, int j) { return i * (2 * side - i - 1) / 2 + j; };
    return (pair(low.x, high.x) * pairs + pair(low.y, high.y)) * pairs + pair(low.z, high.z);
  }

  SEMIPIC_DEVICE void keep_distinct_entries() {
    const int lane = warp::lane();
#pragma unroll
    for (int ij = 0; ij < Products::tiles * Products::tiles; ++ij) {
      const int i = ij / Products::tiles;
      const int j = ij % Products::tiles;
      if (j < i) continue;
#pragma unroll
      for (int r = 0; r < Lanes::results; ++r) {
        const int place =
            place_of(i * tile_side + Lanes::d_row(lane), j * tile_side + Lanes::d_column(lane, r));
#pragma unroll
        for (int entry = 0; entry < Products::entries; ++entry) {
          if (place >= 0) distinct(entry, place) = products_.sum[entry][i][j].entry[r];
        }
      }
    }
  }

  Shared& shared_;
  const DepositTarget<L>& target_;
  Products products_;
};

/// As in the papers, the mass matrix and the current are two kernels. Only the variants that the Engine
/// `supports` are compiled; the catalog refuses the others.
template <class Engine>
class WeightProductDeposit final : public Deposit {
 public:
  void add(const Context& context, const Particles& particles, const Selection& selection,
           const Field& b_node, Moments& moments) override {
    with_level_and_shape(context.precision(), context.problem().shape, [&]<class L, class S>(L, S) {
      if constexpr (!Engine::supports(row_of(L::precision).mass_compute, S::value)) {
        throw std::logic_error("a deposit was given a precision or shape that its entry refuses");
      } else if (moments.quantities == Quantities::scalar_mass) {
        deposit_by_cell<WeightProducts<Engine, L, S::value, true>>(context, particles, selection, b_node,
                                                                   moments);
      } else {
        deposit_by_cell<WeightProducts<Engine, L, S::value, false>>(context, particles, selection, b_node,
                                                                    moments);
      }
    });
    if (moments.quantities == Quantities::all)
      add_current_gpu(context, particles, selection, b_node, moments);
  }
};

}  // namespace semipic
