#include "lib/data/turnover_kernels.hpp"

#include "lib/data/for_each_particle.hpp"
#include "lib/exec/dispatch.hpp"

namespace semipic {
namespace {

struct TallyRecord {
  BinGrid grid;
  const ParticleRecord* records;
  int species;
  detail::Counted counted;
  bool single_velocity;

  SEMIPIC_HD void operator()(std::size_t i, Sums<2>& sums) const {
    const ParticleRecord& p = records[i];
    if (p.species != species || is_removed(p) != (counted == detail::Counted::removed)) return;
    if (counted == detail::Counted::local && grid.bin_of(p.cell, species) == no_bin) return;
    sums[0] += 1;
    sums[1] += grid.box.law.energy(
        p.charge, single_velocity ? vec_cast<double>(vec_cast<float>(p.velocity)) : p.velocity);
  }
};

struct CopyRemoved {
  const ParticleRecord* records;
  ParticleRecord* removed;
  Slot* count;

  SEMIPIC_HD void operator()(std::size_t i) const {
    if (is_removed(records[i])) removed[atomic_add(count, Slot{1})] = records[i];
  }
};

template <class L>
struct FindById {
  BinGrid grid;
  ColumnsOf<L> columns;
  const std::uint64_t* ids;
  std::size_t count;
  detail::FoundParticle* found;

  SEMIPIC_HD void operator()(Slot slot, Bin bin) const {
    const std::uint64_t id = columns.id[slot];
    std::size_t low = 0;
    for (std::size_t high = count; high - low > 1;) {
      const std::size_t middle = low + (high - low) / 2;
      (ids[middle] <= id ? low : high) = middle;
    }
    if (ids[low] != id) return;
    const Int3 cell = grid.first + grid.cell_at(bin / grid.species);
    found[low] = {columns.record(slot, cell, static_cast<int>(bin % grid.species)), slot, bin};
  }
};

/// A thread takes every `threads`-th bin, and every `threads`-th slot of the tail.
struct LimitIds {
  Selection all;
  std::size_t bins, threads;
  const std::uint64_t* id;
  std::uint64_t* limits;

  SEMIPIC_HD void operator()(std::size_t thread) const {
    std::uint64_t limit = 0;
    for (std::size_t bin = thread; all.begin != nullptr && bin < bins; bin += threads) {
      for (Slot slot = all.begin[bin]; slot < all.end_of(static_cast<Bin>(bin)); ++slot) raise(limit, slot);
    }
    for (std::size_t slot = all.tail_begin + thread; slot < all.tail_end; slot += threads) raise(limit, slot);
    limits[thread] = limit;
  }
  SEMIPIC_HD void raise(std::uint64_t& limit, std::size_t slot) const {
    if (id[slot] >= limit) limit = id[slot] + 1;
  }
};

struct Kernels final : detail::TurnoverKernels {
  void tally(const Particles& p, RecordSpan records, int species, detail::Counted counted,
             double* sums) const override {
    const bool single = p.velocity[0].scalar() == Scalar::f32;
    sum<2>(p.exec(), records.size, TallyRecord{p.grid(), records.data, species, counted, single}, sums);
  }
  void copy_removed(Executor& exec, RecordSpan records, ParticleRecord* removed) const override {
    auto* count = static_cast<Slot*>(exec.scratch(sizeof(Slot)));
    exec.zero(count, sizeof(Slot));
    for_each(exec, records.size, CopyRemoved{records.data, removed, count});
  }
  void find(const Particles& p, const Array<std::uint64_t>& ids,
            detail::FoundParticle* found) const override {
    with_level(p.precision(), [&]<class L>(L) {
      for_each_particle(p.exec(), p.grid(), p.all(),
                        FindById<L>{p.grid(), p.columns<L>(), ids.data(), ids.size(), found});
    });
  }
  void limit_ids(const Particles& p, Array<std::uint64_t>& limits) const override {
    for_each(p.exec(), limits.size(),
             LimitIds{p.all(), p.grid().bin_count(), limits.size(), p.id.data(), limits.data()});
  }
};

}  // namespace

SEMIPIC_EXPORT_KERNELS(detail::TurnoverKernels, Kernels)

}  // namespace semipic
