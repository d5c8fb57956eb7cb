// Records are ordered by stable radix sorts of their numbers, or, within a bin that gets few, by counting.
#include <bit>

#include "lib/data/record_order.hpp"
#include "lib/exec/counting.hpp"
#include "lib/exec/for_each.hpp"

namespace semipic {
namespace {

using Pairs = PairSorting::Pairs;
constexpr int half_bits = 32;

/// Sorts the numbers 0, 1, ... of some records by one key after another. The last key counts most.
class SortedNumbers {
 public:
  SortedNumbers(Executor& exec, std::size_t size, std::uint32_t* words)
      : exec_(exec),
        size_(size),
        pairs_{words, words + size},
        spare_{words + 2 * size, words + 3 * size},
        has_high_half_(words + 4 * size) {}

  /// `key(number)` is below 2^bits.
  template <class Key>
  void sort_by(const Key& key, int bits) {
    for_each(exec_, size_, TakeKey<Key>{key, pairs_, std::exchange(fresh_, false)});
    const Pairs sorted =
        gpu_kernels<PairSorting>().sort(exec_, pairs_, spare_, static_cast<std::uint32_t>(size_), bits);
    if (sorted.keys != pairs_.keys) std::swap(pairs_, spare_);
  }

  void sort_by_id(const ParticleRecord* records) {
    exec_.zero(has_high_half_, sizeof(std::uint32_t));
    sort_by(LowHalf{records, has_high_half_}, half_bits);
    std::uint32_t any = 0;
    exec_.download(&any, has_high_half_, sizeof any);
    if (any != 0) sort_by(HighHalf{records}, half_bits);
  }

  /// The numbers, and their last keys.
  Pairs pairs() const { return pairs_; }

  template <class Key>
  struct TakeKey {
    Key key;
    Pairs pairs;
    bool fresh;
    SEMIPIC_HD void operator()(std::size_t i) const {
      if (fresh) pairs.values[i] = static_cast<std::uint32_t>(i);
      pairs.keys[i] = key(pairs.values[i]);
    }
  };

  struct LowHalf {
    const ParticleRecord* records;
    std::uint32_t* has_high_half;
    SEMIPIC_HD std::uint32_t operator()(std::uint32_t number) const {
      const std::uint64_t id = records[number].id;
      if (id >> half_bits != 0 && *has_high_half == 0) atomic_add(has_high_half, 1U);
      return static_cast<std::uint32_t>(id);
    }
  };

  struct HighHalf {
    const ParticleRecord* records;
    SEMIPIC_HD std::uint32_t operator()(std::uint32_t number) const {
      return static_cast<std::uint32_t>(records[number].id >> half_bits);
    }
  };

 private:
  Executor& exec_;
  std::size_t size_;
  Pairs pairs_, spare_;
  std::uint32_t* has_high_half_;
  bool fresh_ = true;
};

struct Gather {
  ParticleRecord* to;
  const ParticleRecord* from;
  const std::uint32_t* order;
  SEMIPIC_HD void operator()(std::size_t i) const { to[i] = from[order[i]]; }
};

/// How many records are filed, and how many pairs of them share a bin.
struct CountPairs {
  const Slot* arriving;
  SEMIPIC_HD void operator()(std::size_t bin, Sums<2>& sums) const {
    sums[0] += arriving[bin];
    sums[1] += static_cast<double>(arriving[bin]) * arriving[bin];
  }
};

/// The filed records, bin after bin. Those of bin b begin at `first[b]`.
struct ListByBin {
  BinnedRecords binned;
  const Slot* first;
  Slot* ranks;
  std::uint64_t* keys;
  std::uint32_t *numbers, *bins;
};

struct EnterInList {
  ListByBin list;
  SEMIPIC_HD void operator()(std::size_t i) const {
    const Bin bin = list.binned.bins[i];
    if (bin == no_bin) return;
    const Slot place = list.first[bin] + list.ranks[i];
    list.keys[place] = list.binned.by_id ? list.binned.records.data[i].id : i;
    list.numbers[place] = static_cast<std::uint32_t>(i);
    list.bins[place] = bin;
  }
};

struct CountSmallerKeys {
  ListByBin list;
  SEMIPIC_HD void operator()(std::size_t place) const {
    const Bin bin = list.bins[place];
    const Slot first = list.first[bin];
    list.ranks[list.numbers[place]] =
        detail::rank_among(list.keys + first, list.binned.arriving[bin], static_cast<Slot>(place) - first);
  }
};

/// The records that are not filed come last.
struct BinOrLast {
  const Bin* bins;
  Bin last;
  SEMIPIC_HD std::uint32_t operator()(std::uint32_t number) const {
    return bins[number] < last ? bins[number] : last;
  }
};

struct RankBySortedPlace {
  Pairs sorted;
  const Slot* first;
  Slot* ranks;
  SEMIPIC_HD void operator()(std::size_t place) const {
    ranks[sorted.values[place]] = static_cast<Slot>(place) - first[sorted.keys[place]];
  }
};

struct Kernels final : detail::GpuRecordOrder {
  void by_id(Executor& exec, ParticleRecord* records, std::uint32_t size, ParticleRecord* work,
             std::uint32_t* words) const override {
    SortedNumbers numbers(exec, size, words);
    numbers.sort_by_id(records);
    for_each(exec, std::size_t{size}, Gather{work, records, numbers.pairs().values});
    exec.copy(records, work, size * sizeof(ParticleRecord));
  }

  void within_bins(Executor& exec, const BinnedRecords& binned, Slot* ranks, Slot* first,
                   std::uint32_t* words) const override {
    // Comparing a record with this many others costs about as much as the sorts.
    constexpr double most_comparisons = 512;
    kernels<Counting>(exec).exclusive_scan(exec, binned.arriving, binned.bin_count, first);
    double totals[2];
    sum<2>(exec, binned.bin_count, CountPairs{binned.arriving}, reinterpret_cast<double*>(words));
    exec.download(totals, words, sizeof totals);
    const std::size_t size = binned.records.size, filed = static_cast<std::size_t>(totals[0]);

    if (totals[1] <= most_comparisons * totals[0]) {
      const ListByBin list{binned,           first,           ranks, reinterpret_cast<std::uint64_t*>(words),
                           words + 2 * size, words + 3 * size};
      for_each(exec, size, EnterInList{list});
      return for_each(exec, filed, CountSmallerKeys{list});
    }
    SortedNumbers numbers(exec, size, words);
    if (binned.by_id) numbers.sort_by_id(binned.records.data);
    numbers.sort_by(BinOrLast{binned.bins, binned.bin_count}, std::bit_width(binned.bin_count));
    for_each(exec, filed, RankBySortedPlace{numbers.pairs(), first, ranks});
  }
};

}  // namespace

SEMIPIC_EXPORT_KERNELS(detail::GpuRecordOrder, Kernels)

}  // namespace semipic
