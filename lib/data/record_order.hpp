// Puts records that threads have collected in any order into one that every run repeats.
#pragma once

#include "lib/data/particle_views.hpp"
#include "lib/exec/array.hpp"
#include "lib/exec/kernels.hpp"

namespace semipic {

/// Records on their way into bins, in the executor's memory.
struct BinnedRecords {
  RecordSpan records;
  const Bin* bins;       ///< by record; `no_bin` for one that is not filed
  const Slot* arriving;  ///< by bin
  Bin bin_count;
  bool by_id;  ///< their own order is arbitrary, so their ids stand for it
};

class RecordOrder {
 public:
  explicit RecordOrder(Executor& exec) : exec_(&exec), work_(exec, 0), words_(exec, 0) {}

  /// Sorts records in the executor's memory.
  void by_id(ParticleRecord* records, std::size_t size);
  /// On a GPU. `ranks` numbers each bin's records in any order, and is changed to number them in theirs.
  void within_bins(const BinnedRecords& binned, Slot* ranks);

 private:
  Executor* exec_;
  Array<ParticleRecord> work_;
  Array<std::uint32_t> words_;
};

namespace detail {

/// Where `keys[own]` would stand if the keys were sorted. Equal keys get different ranks, so that no record
/// is lost.
SEMIPIC_HD Slot rank_among(const std::uint64_t* keys, Slot size, Slot own) {
  const std::uint64_t key = keys[own];
  Slot rank = 0;
  for (Slot other = 0; other < size; ++other)
    rank += (other < own ? keys[other] <= key : keys[other] < key) ? 1 : 0;
  return rank;
}

struct GpuRecordOrder : KernelTable {
  /// Each call needs this many `words` for each record, and one more.
  static constexpr std::size_t words_per_record = 4;

  /// `work` has room for the records.
  virtual void by_id(Executor& exec, ParticleRecord* records, std::uint32_t size, ParticleRecord* work,
                     std::uint32_t* words) const = 0;
  /// `first` has room for a number for each bin.
  virtual void within_bins(Executor& exec, const BinnedRecords& binned, Slot* ranks, Slot* first,
                           std::uint32_t* words) const = 0;
};

}  // namespace detail
}  // namespace semipic
