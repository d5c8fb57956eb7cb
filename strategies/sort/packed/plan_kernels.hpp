// The kernels that turn a push's marks into Moves, and that make them. In a bin's new order, the particles
// that stayed come first, as they were, and the arrivals follow.
//
// A mover is a particle that changes bin. Here b, e and g do:
//
//   old slot    0 1 2 | 3 4 | 5 6 7          new slot    0 1 2 | 3 4 5 | 6 7
//   particle    a b c | d e | f g h          particle    a c e | d b g | f h
//   new bin     0 1 0 | 1 0 | 2 1 2          source      0 2 4 | 3 1 6 | 5 7
//   moving      . 1 . | . 1 | . 1 .
//
//   a stayer's new slot = the stayers in earlier slots + the arrivals of earlier bins     d: 2 + 1
//   a mover's new slot  = the end of its new bin's stayers + its rank among the arrivals  g: 4 + 1
//
// The stayers in earlier slots are the slot's number less the marks before it, which a scan over the words
// and a count of bits give. So only the movers are ranked, where a counting sort ranks every particle.
#pragma once

#include "lib/exec/kernels.hpp"
#include "lib/particles/outbox.hpp"
#include "strategies/sort/packed/marks.hpp"

namespace semipic::packed {

/// Numbers the movers in the order of their slots.
struct Movers {
  Word* moving;
  Slot* before;  ///< by word
};

/// By bin.
struct Arrivals {
  Slot* count;   ///< `place_bins` turns it into the slot of the first
  Slot* before;  ///< in all the earlier bins
};

/// The particles that a wave would overwrite before theirs has come. They are copied to free slots first.
struct Strays {
  Slot reach;       ///< how far a particle may move in the direction that the waves take
  bool descending;  ///< that order
  Slot room;
  Slot* count;  ///< may exceed `room`
  Slot* slots;  ///< their new ones
};

struct PlanKernels : KernelTable {
  /// One pass of `fill_outbox`, which gives the particles astray their keys and offsets.
  virtual void relocate(Particles& particles, Word* astray, const Landing& landing,
                        OutboxView outbox) const = 0;
  /// Marks the tail as moving, and counts the marks of each word into `before`.
  virtual void count_movers(const Particles& particles, Movers movers) const = 0;
  virtual void list_keys(const Particles& particles, Movers movers, Bin* keys) const = 0;
  /// Sets `begin` and `count` for the new order.
  virtual void place_bins(Particles& particles, Movers movers, Arrivals arrivals) const = 0;
  virtual void find_sources(const Particles& particles, Movers movers, const Slot* ranks, Arrivals arrivals,
                            Strays strays, Slot* source) const = 0;
  /// Copies the strays to the slots from `first_free`, which become their sources.
  virtual void rescue(Particles& particles, const Landing& landing, const Slot* slots, Slot count,
                      Slot first_free, Slot* source) const = 0;
  virtual void move(Particles& particles, const Moves& moves) const = 0;

  // For an order that no waves can make.

  virtual void land(Particles& particles, const Landing& landing) const = 0;
  virtual void gather(Executor& exec, void* to, const void* from, std::size_t width, const Slot* source,
                      std::size_t size) const = 0;
};

}  // namespace semipic::packed
