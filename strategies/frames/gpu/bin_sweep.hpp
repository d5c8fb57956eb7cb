// One warp's pass through a bin, from its end to its front. Leavers go to the outbox, and particles from the
// end of the bin, which are done, fill their holes. A stayer's charge is only read, and its id not touched.
//
// Going backwards is what lets one pass do it. Whatever lies above a hole has been pushed, and deposited if
// the sweep is fused, so a particle that moves down into the hole is neither missed nor met twice.
#pragma once

#include "lib/particles/outbox.hpp"
#include "strategies/frames/gpu/cell_deposit.hpp"

namespace semipic {

/// The particles that a sweep changes.
template <class L>
struct SweepTarget {
  BinGrid grid;
  ColumnsOf<L> columns;
  const Slot* begin;
  Slot* count;
  OutboxView outbox;
  int part_bits;  ///< as in BinParts

  SweepTarget(Particles& particles, OutboxView view, const BinParts& parts = {})
      : grid(particles.grid()),
        columns(particles.columns<L>()),
        begin(parts.bits() > 0 ? parts.begin() : particles.begin.data()),
        count(parts.bits() > 0 ? parts.count() : particles.count.data()),
        outbox(view),
        part_bits(parts.bits()) {}
};

/// Leavers' slots, highest first, in shared memory. They wait here until there is a warp's worth to move.
struct Holes {
  Slot slot[warp::size];
};

template <class L>
class BinSweep {
 public:
  SEMIPIC_DEVICE BinSweep(const SweepTarget<L>& target, Holes& holes, unsigned cell_number, int species)
      : target_(target), holes_(holes), bin_(cell_number * target.grid.species + species) {
    begin_ = target.begin[bin_];
    end_ = begin_ + target.count[bin_];
  }

  /// `visit(slot, sample, present, count)` is called by all lanes; those from `count` on are not `present`.
  /// It may update the slot, and returns whether the particle leaves.
  template <class Visit>
  SEMIPIC_DEVICE void run(const Visit& visit) {
    if (end_ == begin_) return;
    // Chunks are whole cache lines. A store to a line that the next chunk is still loading stalls the sweep.
    Slot base = (end_ - 1) / warp::size * warp::size;
    int count = static_cast<int>(end_ - base);
    Sample<L> next;
    if (const Slot slot = base + warp::lane(); slot >= begin_ && slot < end_) load(next, slot);
    for (;; base -= warp::size, count = warp::size) {
      const Sample<L> sample = next;
      const Slot slot = base + warp::lane();
      const bool last = base <= begin_;
      next.charge = 0;
      if (!last && slot - warp::size >= begin_) load(next, slot - warp::size);
      const bool leaves = visit(slot, sample, slot >= begin_ && warp::lane() < count, count);
      if (const warp::Mask leavers = warp::ballot(leaves); leavers != 0) note(leavers, leaves, slot);
      if (last) break;
    }
    if (pending_ > 0) evict();
    if (warp::lane() == 0) target_.count[bin_] = end_ - begin_;
  }

 private:
  SEMIPIC_DEVICE void load(Sample<L>& sample, Slot slot) const {
    sample.offset = target_.columns.offset(slot);
    sample.velocity = target_.columns.velocity(slot);
    sample.charge = target_.columns.charge[slot];
  }

  SEMIPIC_DEVICE void note(warp::Mask leavers, bool leaves, Slot slot) {
    if (pending_ + warp::count(leavers) > warp::size) evict();
    pending_ += warp::count(leavers);
    if (leaves) holes_.slot[pending_ - 1 - warp::rank_in(leavers)] = slot;
  }

  /// Moves the pending leavers out, or as many of the highest as the outbox takes. A lane takes one hole.
  /// Here the capitals leave:
  ///
  ///   slot     0 1 2 3 4 | 5 6 7      the bar is the new end; holes_ is 6, 4, 2
  ///   before   a b C d E | f G h
  ///   after    a b f d h |
  ///
  /// A hole past the new end needs no filler. There are as many stayers past it as holes below it, so each
  /// lane finds its own filler by counting, and no lane writes a slot that another reads. The leavers are
  /// gathered first so that they share one atomic addition, and so that few lanes idle here.
  SEMIPIC_DEVICE void evict() {
    const int lane = warp::lane();
    Slot place = 0;
    if (lane == 0) place = atomic_add(target_.outbox.wanted, static_cast<Slot>(pending_));
    place = warp::from_lane(place, 0);
    const Slot room = target_.outbox.capacity - min(place, target_.outbox.capacity);
    const int leaving = static_cast<int>(min(room, static_cast<Slot>(pending_)));
    warp::sync();

    const Slot hole = lane < leaving ? holes_.slot[lane] : 0;
    const int holes_past_new_end = warp::count(warp::ballot(lane < leaving && hole >= end_ - leaving));
    if (lane < leaving) {
      const BinGrid& grid = target_.grid;
      ParticleRecord record =
          target_.columns.record(hole, grid.first + grid.cell_at(bin_ / grid.species >> target_.part_bits),
                                 static_cast<int>(bin_ % grid.species));
      if (lane >= holes_past_new_end) target_.columns.move(hole, filler(lane, holes_past_new_end));
      grid.box.relocate(record);
      target_.outbox.records[place + lane] = record;
    }
    end_ -= leaving;
    pending_ = 0;
    warp::sync();
  }

  /// The stayer that would fill hole `number` if the holes took the bin's last particle one after another. So
  /// the new order is the same however the leavers are batched, even if a full outbox turns some away.
  SEMIPIC_DEVICE Slot filler(int number, int holes_past_new_end) const {
    Slot slot = end_ - 1 - number;
#pragma unroll 1
    for (int i = holes_past_new_end - 1; i >= 0; --i) slot = holes_.slot[i] == slot ? end_ - 1 - i : slot;
    return slot;
  }

  const SweepTarget<L>& target_;
  Holes& holes_;
  Bin bin_;
  Slot begin_, end_;
  int pending_ = 0;
};

}  // namespace semipic
