// Only `pick` reads every record, and only its cell; atomics are spent on the few that travel.
#include "lib/comm/migration_kernels.hpp"

#include <algorithm>

#include "lib/exec/for_each.hpp"

namespace semipic {
namespace {

struct Pick {
  MigrantLists lists;
  SEMIPIC_HD void operator()(std::size_t number) const {
    const Int3 cell = lists.records.data[number].cell;
    if (cell.x == no_cell) return;
    const Int3 above = cell - lists.staying_first;
    const Int3 below = lists.staying_end - cell;
    if (above.x >= 0 && above.y >= 0 && above.z >= 0 && below.x > 0 && below.y > 0 && below.z > 0) return;
    atomic_add(&lists.tallies[lists.split.rank_holding(cell)], Slot{1});
    lists.picked[atomic_add(&lists.tallies[product(lists.split.ranks)], Slot{1})] = static_cast<Slot>(number);
  }
};

struct PackByRank {
  MigrantLists lists;
  ParticleRecord* packed;
  SEMIPIC_HD void operator()(std::size_t i) const {
    const ParticleRecord record = lists.records.data[lists.picked[i]];
    packed[atomic_add(&lists.tallies[lists.split.rank_holding(record.cell)], Slot{1})] = record;
  }
};

struct Swap {
  ParticleRecord* records;
  const Slot* picked;
  ParticleRecord* packed;
  SEMIPIC_HD void operator()(std::size_t i) const {
    const ParticleRecord record = records[picked[i]];
    records[picked[i]] = packed[i];
    packed[i] = record;
  }
};

struct Kernels final : MigrationKernels {
  void pick(Executor& exec, const MigrantLists& lists) const override {
    for_each(exec, lists.records.size, Pick{lists});
  }

  void pack(Executor& exec, const MigrantLists& lists, Slot count, ParticleRecord* packed) const override {
    const PackByRank body{lists, packed};
    if constexpr (this_side == Side::gpu) {
      for_each(exec, std::size_t{count}, body);
    } else {
      // Threads picked them in any order; a run on the CPU must repeat bit for bit.
      if (!std::is_sorted(lists.picked, lists.picked + count)) std::sort(lists.picked, lists.picked + count);
      for (std::size_t i = 0; i < count; ++i) body(i);
    }
  }

  void swap(Executor& exec, const MigrantLists& lists, Slot count, ParticleRecord* packed) const override {
    for_each(exec, std::size_t{count},
             Swap{const_cast<ParticleRecord*>(lists.records.data), lists.picked, packed});
  }
};

}  // namespace

SEMIPIC_EXPORT_KERNELS(MigrationKernels, Kernels)

}  // namespace semipic
