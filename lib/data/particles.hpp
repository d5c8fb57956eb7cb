// All the particles of one rank, every species in one set of arrays.
#pragma once

#include <array>
#include <cstdint>
#include <utility>
#include <vector>

#include "lib/core/choice.hpp"
#include "lib/data/particle_views.hpp"
#include "lib/data/record_order.hpp"
#include "lib/exec/array.hpp"

namespace semipic {

enum class Storage {
  /// Slots [0, size) are full and `key` gives each one's bin. After a sort the first `binned` are grouped, as
  /// `begin` and `count` say; the rest are an unordered tail.
  list,
  /// Bin b holds slots [begin[b], begin[b] + count[b]) and has room for `room[b]`. There is no `key`. A bin
  /// that overflows moves to the free slots at the end, and all are laid out anew when those run out.
  bins
};

/// Kernels may read, but not write, this many slots past the end of any bin, so that SIMD loads need no mask.
/// Such slots may hold any bit pattern.
inline constexpr Slot readable_past_end = 16;

/// A sliding list's lead and waves are whole multiples of this many slots.
inline constexpr Slot wave_unit = 256;

namespace detail {

/// The particles that a store has gained or lost outright, and not by moving between bins or ranks.
struct Exchange {
  std::int64_t particles = 0;
  std::vector<double> energy;  ///< the sum of q v^2, by species
};

}  // namespace detail

class Particles {
 public:
  Particles(Executor& exec, const Problem& problem, const Layout& layout, Precision precision,
            Storage storage);

  Executor& exec() const { return *exec_; }
  const BinGrid& grid() const { return grid_; }
  Precision precision() const { return precision_; }
  Storage storage() const { return storage_; }
  Slot capacity() const { return capacity_; }

  template <class X, class V>
  Columns<X, V> columns() const {
    return {offset[0].data<X>(),   offset[1].data<X>(),   offset[2].data<X>(), velocity[0].data<V>(),
            velocity[1].data<V>(), velocity[2].data<V>(), charge.data(),       id.data()};
  }
  template <class L>
  ColumnsOf<L> columns() const {
    return columns<typename L::Position, typename L::Velocity>();
  }
  /// Calls `visit(array, bytes per slot)` for each attribute's Array. `key` is not an attribute.
  template <class Visit>
  void for_each_attribute(const Visit& visit) {
    for (RealArray& array : offset) visit(array.bytes(), size_of(array.scalar()));
    for (RealArray& array : velocity) visit(array.bytes(), size_of(array.scalar()));
    visit(charge, sizeof(double));
    visit(id, sizeof(std::uint64_t));
  }
  /// beta = (q/m) dt / 2 of each species, in device memory.
  const double* betas() const { return betas_.data(); }
  /// Every particle. See for_each_particle.hpp.
  Selection all() const;

  /// Gives an empty list a margin of `lead` slots beside its arrays, through which a sort can move every
  /// particle with no second copy of the store. See lib/particles/moves.hpp.
  void make_sliding();
  Slot lead() const { return lead_; }
  /// Whether the margin lies below slot 0, and not above the last.
  bool lead_is_below() const { return lead_is_below_; }
  /// Renumbers the slots by `lead`, so that the margin changes sides.
  void slide();
  /// Regrows a sliding list that has used up half of its free slots.
  void keep_slots_free();
  /// How many slots of a sliding list to move at once, if its particles fill the box and stay close by.
  Slot wave() const;

  /// Makes an empty store's bins on a GPU keep an order that every run repeats, as a CPU's always do.
  void keep_order(Backend backend);
  bool keeps_order() const { return room_unit_ > 0; }
  /// What every room is a multiple of under `keep_order`; otherwise 0.
  Slot room_unit() const { return room_unit_; }

  /// Sizes an empty store for about `expected[bin]` particles in each bin. Optional; it saves regrowth.
  void reserve(const std::vector<Slot>& expected);
  /// Adds the relocated records that lie in this rank's box and ignores the others. In a list, on the CPU
  /// and under `keep_order`, they keep their order.
  void add(RecordSpan records) { file(records, false); }
  /// The same, from host memory.
  void add(const std::vector<ParticleRecord>& records);
  /// The same for the outbox, which a GPU fills in no fixed order. `keep_order` goes by their ids.
  void add_leavers() { file(leavers(), true); }

  // For a stage that runs after the push (stage.hpp). The step then deposits what these calls have changed,
  // and books it in the ledger.

  /// Returns the first of `count` ids that no particle has had. Every rank asks for the same count.
  std::uint64_t take_ids(std::uint64_t count) { return std::exchange(next_id, next_id + count); }
  /// `add`, for particles that are new to the box.
  void insert(RecordSpan records);
  void insert(const std::vector<ParticleRecord>& records);
  /// Removes those of the named particles that this rank holds.
  void erase(std::vector<std::uint64_t> ids);

  /// After a push: starts `gained` and `lost` anew, with the particles that the push has removed.
  void count_removed();
  /// Adds the records that are not removed to `gained`, whichever rank will hold them.
  void count_newcomers(RecordSpan records);
  /// Sets BinGrid::near_absorber.
  void keep_watch(const std::uint8_t* near_absorber) { grid_.near_absorber = near_absorber; }
  /// One more than the largest id on this rank; 0 if it is empty.
  std::uint64_t id_limit() const;

  /// Particles [first, first + number) in storage order; adding them to an empty store in that
  /// order reproduces it.
  std::vector<ParticleRecord> download(std::uint64_t first, std::uint64_t number) const;
  std::vector<ParticleRecord> download() const { return download(0, size); }

  /// The device memory that a store of `particles` in `bins` occupied bins will use, for `semipic check`.
  static std::uint64_t estimate_bytes(std::uint64_t particles, std::uint64_t bins, Precision precision,
                                      Storage storage);
  /// The same for a sliding list, in `bins` bins, empty ones included.
  static std::uint64_t estimate_sliding_bytes(std::uint64_t particles, std::uint64_t bins,
                                              Precision precision);

  // The arrays are open to the sorts and pushes, which keep the invariants of `Storage`.
  std::array<RealArray, 3> offset, velocity;
  Array<double> charge;
  Array<std::uint64_t> id;
  Array<Bin> key;
  Array<Slot> begin, count, room;
  Slot size = 0;
  Slot binned = 0;

  /// Relocated particles that a push took out: those that left their cell (bins) or this rank (list), and
  /// those that it removed.
  Array<ParticleRecord> outbox;
  Slot outbox_size = 0;
  RecordSpan leavers() const { return {outbox.data(), outbox_size}; }

  // With relativity, 2 q (gamma - 1) stands for q v^2 in every sum of energy.

  /// Sum of q v^2 over the particles that each bin held in the last push, if that push has measured it.
  Array<double> bin_energy;
  bool bin_energy_known = false;
  /// For a list: sums of q v^2, by share of its slots and then by species, while they are known to be
  /// current.
  Array<double> share_energy;
  std::size_t shares_measured = 0;
  /// Since the last push. With these, `bin_energy` still gives the kinetic energy.
  detail::Exchange gained, lost;
  /// A kernel's bookkeeping for bins that it cuts in parts, kept from step to step.
  mutable Array<std::byte> part_lists;
  /// Set by `erase`, and by a stage that writes to the arrays: the moments must be deposited anew.
  bool changed = false;
  std::uint64_t next_id = 0;

 private:
  void file(RecordSpan records, bool by_id);
  void append_to_list(RecordSpan records);
  bool insert_few(RecordSpan records, bool by_id);
  void insert_in_bins(RecordSpan records, bool by_id);
  void grow_list(std::uint64_t slots);
  void move_full_bins(Slot bins, Slot slots);
  void lay_out_bins();
  void set_capacity(std::uint64_t slots);

  Executor* exec_;
  BinGrid grid_;
  Precision precision_;
  Storage storage_;
  Slot capacity_ = 0;
  Slot first_free_ = 0;
  bool sliding_ = false;
  Slot lead_ = 0;
  bool lead_is_below_ = false;
  double free_share_;
  int adds_since_layout_ = 0;
  Array<double> betas_;
  Array<Bin> record_bins_;
  Array<Slot> record_ranks_, arriving_, moves_;
  Array<double> tallies_;
  Slot room_unit_ = 0;
  RecordOrder order_;
  Array<ParticleRecord> removed_;
};

}  // namespace semipic
