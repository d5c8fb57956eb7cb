// `sort=incremental` on a GPU.
#include "lib/exec/dispatch.hpp"
#include "strategies/frames/gpu/cell_push.hpp"
#include "strategies/sort/sorts.hpp"

namespace semipic {
namespace {

constexpr int block_size = 128;

struct NoTarget {};

/// The accumulator of a push that deposits nothing.
template <Shape shape>
struct NoDeposit {
  static constexpr Shape relativistic_shape = shape;
  static constexpr int threads = block_size;
  static constexpr int blocks = 5;
  struct Shared {};

  SEMIPIC_DEVICE NoDeposit(Shared& /*shared*/, NoTarget /*target*/, Int3 /*cell*/) {}
  template <class L>
  SEMIPIC_DEVICE void add(const Sample<L>& /*sample*/, int /*count*/) {}
  SEMIPIC_DEVICE void flush(Int3 /*cell*/) {}
};

constexpr int warps_per_block = block_size / warp::size;

template <class L, Shape shape>
__global__ void __launch_bounds__(block_size) evict_from_cells(SweepTarget<L> sweep) {
  __shared__ Holes holes[warps_per_block];
  const unsigned cell_number = blockIdx.x * warps_per_block + warp::index_in_block();
  if (cell_number >> sweep.part_bits >= sweep.grid.cell_count()) return;
  const auto limits = sweep.grid.template limits<typename L::Position, shape>(
      sweep.grid.cell_at(cell_number >> sweep.part_bits));
  for (int species = 0; species < sweep.grid.species; ++species) {
    BinSweep<L>(sweep, holes[warp::index_in_block()], cell_number, species)
        .run([&](Slot /*slot*/, const Sample<L>& p, bool present, int /*count*/) {
          return present && !limits.hold(p.offset);
        });
  }
}

class GpuIncrementalSort final : public IncrementalSort {
 public:
  void push(const Context& context, Particles& particles, const Fields& fields) override {
    with_level_and_shape(context.precision(), context.problem().shape, [&]<class L, class S>(L, S) {
      push_by_cell<L, S::value, NoDeposit<S::value>>(context, particles, fields, NoTarget{});
    });
  }
};

}  // namespace

void evict_leavers_gpu(const Context& context, Particles& particles, OutboxView outbox,
                       const BinParts& parts) {
  with_level_and_shape(context.precision(), context.problem().shape, [&]<class L, class S>(L, S) {
    gpu::launch(context.exec(), evict_from_cells<L, S::value>,
                gpu::blocks_for(std::size_t{particles.grid().cell_count()} << parts.bits(), warps_per_block),
                block_size, SweepTarget<L>(particles, outbox, parts));
  });
}

std::unique_ptr<Sort> make_incremental_gpu() { return std::make_unique<GpuIncrementalSort>(); }

}  // namespace semipic
