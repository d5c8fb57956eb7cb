// The kernels behind Particles: they file records, move bins and read particles back.
#pragma once

#include "lib/data/particles.hpp"
#include "lib/exec/kernels.hpp"

namespace semipic {

/// Stretches of slots to copy, in device memory.
struct Segments {
  const Slot *to, *from, *length;
  std::size_t count;
};

/// Indices of the totals of `StoreKernels::tally`.
enum Tally { arrivals, full_bins, slots_for_full_bins, tally_count };

struct StoreKernels : KernelTable {
  /// The bin of each record; and, unless `is_local` is null, 1 or 0 for whether it has one here.
  virtual void find_bins(const Particles& particles, RecordSpan records, Bin* bins, Slot* is_local) const = 0;
  /// Stores each local record `ranks[i]` slots after the end of its bin, or of the list.
  virtual void place(Particles& particles, RecordSpan records, const Bin* bins, const Slot* ranks) const = 0;
  /// The same for Storage::bins alone, and adds `arriving` to the counts.
  virtual void place_in_bins(Particles& particles, RecordSpan records, const Bin* bins, const Slot* ranks,
                             const Slot* arriving) const = 0;

  virtual void tally(const Particles& particles, const Slot* arriving, double* totals) const = 0;
  /// Gives each bin that cannot take its arrivals a place from slot `first_free`, and lists the copies to
  /// make. `cursors` is two zeroed numbers.
  virtual void rehouse_full_bins(Particles& particles, const Slot* arriving, Slot first_free, Slot* cursors,
                                 Slot* to, Slot* from, Slot* length) const = 0;
  /// Sets every bin's room for its particles and arrivals, and sums the rooms into `total`.
  virtual void plan_rooms(Particles& particles, const Slot* arriving, double* total) const = 0;
  virtual void copy_segments(Executor& exec, void* to, const void* from, std::size_t width,
                             Segments segments) const = 0;

  /// Particles number `first` onwards. `numbers` is the scan of the bins' counts, or null for a list.
  virtual void read(const Particles& particles, const Slot* numbers, Slot first, std::size_t count,
                    ParticleRecord* records) const = 0;
};

namespace detail {

/// For Storage::bins on a GPU.
struct FewArrivals : KernelTable {
  static constexpr std::size_t most_records = 4096, most_bins = 4096;

  /// Stores the local records and gives their number in `added`; or, if a bin lacks room, changes nothing
  /// and gives -1. `ranks` is scratch, with a place for each record. `by_id` is as in BinnedRecords.
  virtual void file(Particles& particles, RecordSpan records, bool by_id, Slot* ranks,
                    double* added) const = 0;
};

}  // namespace detail
}  // namespace semipic
