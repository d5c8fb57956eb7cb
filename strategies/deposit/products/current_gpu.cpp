// TPIC Eq. 3. Each lane sums its own particles in registers, and the warp adds the lanes up once per cell.
#include "lib/exec/dispatch.hpp"
#include "strategies/deposit/deposits.hpp"
#include "strategies/frames/gpu/cell_deposit.hpp"

namespace semipic {
namespace {

template <class L, Shape shape>
class CurrentSums {
 public:
  using Level = L;
  using Real = typename L::Field;
  static constexpr Shape relativistic_shape = shape;
  static constexpr int passes =
      shape == Shape::cic ? 1 : 3;  // for TSC, a warp for each layer of nodes along z
  static constexpr int threads = 128;
  static constexpr int blocks = 3;
  using Shared = Interpolant<shape, Real>;

  SEMIPIC_DEVICE static bool reads_velocity(const DepositTarget<L>& /*target*/) { return true; }

  SEMIPIC_DEVICE CurrentSums(Shared& b, const DepositTarget<L>& target, Int3 cell, int pass)
      : b_(b), target_(target), first_layer_(pass) {
    b.load(target.b, target.layout, cell);
  }

  SEMIPIC_DEVICE void add(const Sample<L>& sample, int /*count*/) {
    warp::sync();
    const Response<Real> response = response_of(sample, b_, target_.inverse_volume);
    const Vec3<Real> s = vec_cast<Real>(sample.offset);
#pragma unroll
    for (int node = 0; node < nodes; ++node) {
      const Int3 n = node_at(node);
      const Real share = weight<shape>(n.x, s.x) * (weight<shape>(n.y, s.y) * weight<shape>(n.z, s.z));
#pragma unroll
      for (int axis = 0; axis < 3; ++axis) sum_[axis][node] += share * response.flow[axis];
      sum_[charge_plane][node] += share * response.density;
    }
  }

  SEMIPIC_DEVICE void flush(Int3 cell) {
    constexpr int first = first_node_of(shape);
    const int index =
        target_.layout.index(cell + node_at(min(warp::lane(), nodes - 1)) + Int3{first, first, first});
#pragma unroll
    for (int plane = 0; plane <= charge_plane; ++plane) {
      Real mine = 0;
#pragma unroll
      for (int node = 0; node < nodes; ++node) {
        const Real total = warp::sum(sum_[plane][node]);
        if (warp::lane() == node) mine = total;
      }
      if (warp::lane() < nodes) atomic_add(&target_.current(plane, index), mine);
    }
  }

 private:
  static constexpr int nodes = kinds_of(shape) / passes;

  SEMIPIC_DEVICE Int3 node_at(int node) const {
    return distance_of(shape, node) + Int3{0, 0, passes > 1 ? first_layer_ : 0};
  }

  const Shared& b_;
  const DepositTarget<L>& target_;
  int first_layer_;
  Real sum_[charge_plane + 1][nodes] = {};
};

}  // namespace

void add_current_gpu(const Context& context, const Particles& particles, const Selection& selection,
                     const Field& b_node, Moments& moments) {
  with_level_and_shape(context.precision(), context.problem().shape, [&]<class L, class S>(L, S) {
    deposit_by_cell<CurrentSums<L, S::value>>(context, particles, selection, b_node, moments);
  });
}

}  // namespace semipic
