// `deposit=lanes`: the simplest accumulator for the GPU's frame. A warp walks through one cell, and each lane
// adds its own particle's share to the mesh. CIC and FP64.
#include <semipic/gpu.hpp>

#include "lane_deposit.hpp"

namespace semipic {
namespace {

class LaneSums {
 public:
  using Level = semipic::Level<Precision::full>;
  static constexpr Shape shape = Shape::cic;
  static constexpr int passes = 1, threads = 128, blocks = 1;
  using Shared = Interpolant<shape, double>;  ///< B in the cell

  SEMIPIC_DEVICE static bool reads_velocity(const DepositTarget<Level>& /*target*/) { return true; }

  SEMIPIC_DEVICE LaneSums(Shared& b, const DepositTarget<Level>& target, Int3 cell, int /*pass*/)
      : b_(b), target_(target), cell_(cell) {
    b.load(target.b, target.layout, cell);
    warp::sync();
  }

  SEMIPIC_DEVICE void add(const Sample<Level>& sample, int count) {
    if (warp::lane() >= count) return;
    const Response<double> response = response_of(sample, b_, target_.inverse_volume);
    const Support<shape, double> support(target_.layout, cell_, sample.offset);
    support.for_each_node([&](int node, double share) {
      for (int axis = 0; axis < 3; ++axis)
        atomic_add(&target_.current(axis, node), share * response.flow[axis]);
      atomic_add(&target_.current(charge_plane, node), share * response.density);
    });
    constexpr int pairs = pairs_of(shape);
    for (int combination = 0; combination < pairs * pairs * pairs; ++combination) {
      double share = 1;
      int node = 0;
      Int3 distance;
      for (int axis = 0, rest = combination; axis < 3; ++axis, rest /= pairs) {
        const NodePair pair = pair_at(shape, rest % pairs);
        share *= support.w[pair.low][axis] * support.w[pair.low + pair.distance][axis];
        node += support.part[pair.low][axis];
        distance[axis] = pair.distance;
      }
      double* block = target_.mass.block(kind_of(shape, distance), node);
      for (int entry = 0; entry < block_entries; ++entry)
        atomic_add(block + entry, share * response.mass.entry[entry]);
    }
  }

  /// A faster accumulator keeps its sums in registers, and adds them to the mesh here.
  SEMIPIC_DEVICE void flush(Int3 /*cell*/) {}

 private:
  const Shared& b_;
  const DepositTarget<Level>& target_;
  Int3 cell_;
};

struct LaneDeposit final : Deposit {
  void add(const Context& context, const Particles& particles, const Selection& selection,
           const Field& b_node, Moments& moments) override {
    deposit_by_cell<LaneSums>(context, particles, selection, b_node, moments);
  }
};

}  // namespace

DepositEntry deposit_lanes() {
  DepositEntry entry{{"lanes", "each lane of a warp adds its particle's share; a worked example"}};
  entry.unsupported = [](const Variant& variant) -> std::string {
    const bool supported = is_gpu(variant.backend) && variant.precision == Precision::full &&
                           variant.shape == Shape::cic && variant.quantities == Quantities::all;
    return supported ? "" : "it does only whole CIC steps in double precision on a GPU; use deposit=sorted";
  };
  entry.make = [](const Context& /*context*/) { return std::make_unique<LaneDeposit>(); };
  return entry;
}

}  // namespace semipic
