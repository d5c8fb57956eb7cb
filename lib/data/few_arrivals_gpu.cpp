// A step of a small store is bound by its launches, so one block files all the arrivals in one.
#include "lib/data/store_kernels.hpp"
#include "lib/exec/dispatch.hpp"
#include "lib/exec/for_each.hpp"

namespace semipic {
namespace {

constexpr int threads = 512;

struct Bins {
  BinGrid grid;
  const Slot *begin, *room;
  Slot* count;
};

enum class Ranking { any, by_number, by_id };

/// Each arrival leaves its key in the id of its slot, and then counts the smaller keys in its bin.
SEMIPIC_DEVICE void rank_by_key(const Bins& bins, const Slot* arriving, RecordSpan records, Ranking ranking,
                                std::uint64_t* keys, Slot* ranks) {
  for (Slot i = threadIdx.x; i < records.size; i += threads) {
    const ParticleRecord& record = records.data[i];
    const Bin bin = bins.grid.bin_of(record.cell, record.species);
    if (bin != no_bin) keys[bins.begin[bin] + ranks[i]] = ranking == Ranking::by_id ? record.id : i;
  }
  __syncthreads();
  for (Slot i = threadIdx.x; i < records.size; i += threads) {
    const Bin bin = bins.grid.bin_of(records.data[i].cell, records.data[i].species);
    if (bin == no_bin) continue;
    const Slot old = bins.count[bin];
    ranks[i] = old + detail::rank_among(keys + bins.begin[bin] + old, arriving[bin], ranks[i] - old);
  }
  __syncthreads();
}

template <class X, class V>
__global__ void __launch_bounds__(threads) file_arrivals(Bins bins, Columns<X, V> columns, RecordSpan records,
                                                         Ranking ranking, Slot* ranks, double* added) {
  __shared__ Slot arriving[detail::FewArrivals::most_bins];
  __shared__ Slot local, homeless;
  const Bin bin_count = bins.grid.bin_count();
  if (threadIdx.x == 0) local = homeless = 0;
  for (Bin bin = threadIdx.x; bin < bin_count; bin += threads) arriving[bin] = 0;
  __syncthreads();
  for (Slot i = threadIdx.x; i < records.size; i += threads) {
    const Bin bin = bins.grid.bin_of(records.data[i].cell, records.data[i].species);
    if (bin == no_bin) continue;
    const Slot rank = ranks[i] = bins.count[bin] + atomic_add(&arriving[bin], Slot{1});
    atomic_add(rank < bins.room[bin] ? &local : &homeless, Slot{1});
  }
  __syncthreads();
  if (threadIdx.x == 0) *added = homeless > 0 ? -1.0 : local;
  if (homeless > 0) return;
  if (ranking != Ranking::any) rank_by_key(bins, arriving, records, ranking, columns.id, ranks);
  for (Slot i = threadIdx.x; i < records.size; i += threads) {
    const ParticleRecord record = records.data[i];
    const Bin bin = bins.grid.bin_of(record.cell, record.species);
    if (bin != no_bin) columns.store(bins.begin[bin] + ranks[i], record);
  }
  for (Bin bin = threadIdx.x; bin < bin_count; bin += threads) bins.count[bin] += arriving[bin];
}

struct Kernels final : detail::FewArrivals {
  void file(Particles& p, RecordSpan records, bool by_id, Slot* ranks, double* added) const override {
    const Ranking ranking = !p.keeps_order() ? Ranking::any : by_id ? Ranking::by_id : Ranking::by_number;
    with_level(p.precision(), [&]<class L>(L) {
      gpu::launch(p.exec(), file_arrivals<typename L::Position, typename L::Velocity>, 1, threads,
                  Bins{p.grid(), p.begin.data(), p.room.data(), p.count.data()}, p.columns<L>(), records,
                  ranking, ranks, added);
    });
  }
};

}  // namespace

SEMIPIC_EXPORT_KERNELS(detail::FewArrivals, Kernels)

}  // namespace semipic
