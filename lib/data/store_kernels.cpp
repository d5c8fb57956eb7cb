#include "lib/data/store_kernels.hpp"

#include "lib/data/bin_room.hpp"
#include "lib/data/for_each_particle.hpp"
#include "lib/exec/dispatch.hpp"

namespace semipic {
namespace {

struct FindBin {
  BinGrid grid;
  const ParticleRecord* records;
  Bin* bins;
  Slot* is_local;
  SEMIPIC_HD void operator()(std::size_t i) const {
    const Bin bin = grid.bin_of(records[i].cell, records[i].species);
    bins[i] = bin;
    if (is_local != nullptr) is_local[i] = bin != no_bin ? 1 : 0;
  }
};

template <class X, class V>
struct Place {
  Columns<X, V> columns;
  const ParticleRecord* records;
  const Bin* bins;
  const Slot *ranks, *begin, *count;
  Bin* key;  ///< null for Storage::bins
  Slot list_size;
  SEMIPIC_HD void operator()(std::size_t i) const {
    const Bin bin = bins[i];
    if (bin == no_bin) return;
    const ParticleRecord record = records[i];
    const Slot slot = ranks[i] + (key != nullptr ? list_size : begin[bin] + count[bin]);
    columns.store(slot, record);
    if (key != nullptr) key[slot] = bin;
  }
};

// Scattering eight attributes costs a GPU four times as much as gathering whole records. So each arrival
// first leaves its number in the id of its slot, and then each bin fetches its arrivals.
struct LeaveNumber {
  const Bin* bins;
  const Slot *ranks, *begin, *count;
  std::uint64_t* id;
  SEMIPIC_HD void operator()(std::size_t i) const {
    if (const Bin bin = bins[i]; bin != no_bin) id[begin[bin] + count[bin] + ranks[i]] = i;
  }
};

template <class X, class V>
struct FetchArrivals {
  static constexpr Slot threads = 16;  // for each bin
  Columns<X, V> columns;
  const ParticleRecord* records;
  const Slot *begin, *count, *arriving;
  SEMIPIC_HD void operator()(std::size_t thread) const {
    const std::size_t bin = thread / threads;
    const Slot first = begin[bin] + count[bin];
    const Slot end = first + arriving[bin];
    for (Slot slot = first + thread % threads; slot < end; slot += threads) {
      const ParticleRecord record = records[columns.id[slot]];
      columns.store(slot, record);
    }
  }
};

struct AddCount {
  Slot* count;
  const Slot* arriving;
  SEMIPIC_HD void operator()(std::size_t bin) const { count[bin] += arriving[bin]; }
};

struct TallyBin {
  const Slot *count, *room, *arriving;
  Slot unit;
  SEMIPIC_HD void operator()(std::size_t bin, Sums<tally_count>& sums) const {
    sums[arrivals] += arriving[bin];
    const double wanted = static_cast<double>(count[bin]) + arriving[bin];
    if (wanted <= room[bin]) return;
    sums[full_bins] += 1;
    sums[slots_for_full_bins] += room_in_units(room_after_overflow(wanted), wanted, unit);
  }
};

struct Rehouse {
  Slot *begin, *room;
  const Slot *count, *arriving;
  Slot unit, first_free;
  Slot *cursors, *to, *from, *length;
  SEMIPIC_HD void operator()(std::size_t bin) const {
    const Slot wanted = count[bin] + arriving[bin];
    if (wanted <= room[bin]) return;
    const Slot move = atomic_add(cursors, Slot{1});
    room[bin] = static_cast<Slot>(room_in_units(room_after_overflow(wanted), wanted, unit));
    from[move] = begin[bin];
    length[move] = count[bin];
    to[move] = begin[bin] = first_free + atomic_add(cursors + 1, room[bin]);
  }
};

struct PlanRoom {
  BinGrid grid;
  const Slot *count, *arriving;
  Slot* room;
  Slot unit;

  SEMIPIC_HD double wanted(std::size_t bin) const { return static_cast<double>(count[bin]) + arriving[bin]; }

  SEMIPIC_HD void operator()(std::size_t bin, Sums<1>& total) const {
    const Int3 cell = grid.cell_at(static_cast<Bin>(bin) / grid.species);
    double neighbourhood = wanted(bin);
    int members = 1;
    std::size_t stride = grid.species;
    SEMIPIC_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      if (cell[axis] > 0) neighbourhood += wanted(bin - stride), ++members;
      if (cell[axis] + 1 < grid.cells[axis]) neighbourhood += wanted(bin + stride), ++members;
      stride *= grid.cells[axis];
    }
    const double slots =
        room_in_units(room_in_neighbourhood(wanted(bin), neighbourhood / members), wanted(bin), unit);
    room[bin] = static_cast<Slot>(fmin(slots, double{no_bin}));
    total[0] += slots;
  }
};

template <class Word>
struct CopySegment {
  Word* to;
  const Word* from;
  Segments segments;
  SEMIPIC_HD void operator()(std::size_t thread) const {
    const std::size_t segment = thread / threads_per_bin;
    Word* __restrict__ target = to + segments.to[segment];
    const Word* __restrict__ source = from + segments.from[segment];
    const Slot length = segments.length[segment];
    for (Slot i = thread % threads_per_bin; i < length; i += threads_per_bin) target[i] = source[i];
  }
};

template <class X, class V>
struct Read {
  BinGrid grid;
  Columns<X, V> columns;
  const Slot *numbers, *begin;
  const Bin* key;
  Slot first;
  ParticleRecord* records;

  /// The last bin whose first particle's number is at most `number`.
  SEMIPIC_HD Bin bin_holding(Slot number) const {
    Bin low = 0;
    for (Bin high = grid.bin_count(); high - low > 1;) {
      const Bin middle = low + (high - low) / 2;
      (numbers[middle] <= number ? low : high) = middle;
    }
    return low;
  }

  SEMIPIC_HD void operator()(std::size_t i) const {
    const Slot number = first + static_cast<Slot>(i);
    const Bin bin = numbers != nullptr ? bin_holding(number) : key[number];
    const Slot slot = numbers != nullptr ? begin[bin] + (number - numbers[bin]) : number;
    records[i] = columns.record(slot, grid.first + grid.cell_at(bin / grid.species),
                                static_cast<int>(bin % grid.species));
  }
};

template <class Body>
void with_columns(const Particles& particles, const Body& body) {
  with_level(particles.precision(), [&](auto level) { body(particles.columns<decltype(level)>()); });
}

struct Kernels final : StoreKernels {
  void find_bins(const Particles& p, RecordSpan records, Bin* bins, Slot* is_local) const override {
    for_each(p.exec(), records.size, FindBin{p.grid(), records.data, bins, is_local});
  }

  void place(Particles& p, RecordSpan records, const Bin* bins, const Slot* ranks) const override {
    with_columns(p, [&]<class X, class V>(const Columns<X, V>& columns) {
      for_each(p.exec(), records.size,
               Place<X, V>{columns, records.data, bins, ranks, p.begin.data(), p.count.data(), p.key.data(),
                           p.size});
    });
  }

  void place_in_bins(Particles& p, RecordSpan records, const Bin* bins, const Slot* ranks,
                     const Slot* arriving) const override {
    // The arrivals of a long bin come in runs, which need no gathering.
    constexpr std::size_t long_run = 256;
    if (this_side == Side::cpu || records.size > long_run * p.count.size()) {
      place(p, records, bins, ranks);
    } else {
      for_each(p.exec(), records.size, LeaveNumber{bins, ranks, p.begin.data(), p.count.data(), p.id.data()});
      with_columns(p, [&]<class X, class V>(const Columns<X, V>& columns) {
        for_each(p.exec(), p.count.size() * FetchArrivals<X, V>::threads,
                 FetchArrivals<X, V>{columns, records.data, p.begin.data(), p.count.data(), arriving});
      });
    }
    for_each(p.exec(), p.count.size(), AddCount{p.count.data(), arriving});
  }

  void tally(const Particles& p, const Slot* arriving, double* totals) const override {
    sum<tally_count>(p.exec(), p.count.size(),
                     TallyBin{p.count.data(), p.room.data(), arriving, p.room_unit()}, totals);
  }

  void rehouse_full_bins(Particles& p, const Slot* arriving, Slot first_free, Slot* cursors, Slot* to,
                         Slot* from, Slot* length) const override {
    for_each(p.exec(), p.count.size(),
             Rehouse{p.begin.data(), p.room.data(), p.count.data(), arriving, p.room_unit(), first_free,
                     cursors, to, from, length});
  }

  void plan_rooms(Particles& p, const Slot* arriving, double* total) const override {
    sum<1>(p.exec(), p.count.size(),
           PlanRoom{p.grid(), p.count.data(), arriving, p.room.data(), p.room_unit()}, total);
  }

  void copy_segments(Executor& exec, void* to, const void* from, std::size_t width,
                     Segments segments) const override {
    with_word(width, [&]<class Word>(Word) {
      for_each(exec, segments.count * threads_per_bin,
               CopySegment<Word>{static_cast<Word*>(to), static_cast<const Word*>(from), segments});
    });
  }

  void read(const Particles& p, const Slot* numbers, Slot first, std::size_t count,
            ParticleRecord* records) const override {
    with_columns(p, [&]<class X, class V>(const Columns<X, V>& columns) {
      for_each(p.exec(), count,
               Read<X, V>{p.grid(), columns, numbers, p.begin.data(), p.key.data(), first, records});
    });
  }
};

}  // namespace

SEMIPIC_EXPORT_KERNELS(StoreKernels, Kernels)

}  // namespace semipic
