#include "strategies/sort/packed/plan_kernels.hpp"

#include "lib/exec/bits.hpp"
#include "lib/exec/dispatch.hpp"
#include "lib/exec/for_each.hpp"

namespace semipic {
namespace {

using namespace packed;
using detail::lowest_one;
using detail::ones;

/// The bits of a word's slots below `slot`, which may lie in any word.
SEMIPIC_HD Word bits_below(std::size_t word, Slot slot) {
  return word < slot / word_bits ? ~Word{0} : word > slot / word_bits ? 0 : (Word{1} << slot % word_bits) - 1;
}
SEMIPIC_HD Slot movers_before(const Movers& movers, Slot slot) {
  const Slot word = slot / word_bits;
  return movers.before[word] + ones(movers.moving[word] & ((Word{1} << slot % word_bits) - 1));
}

/// Gives the particles astray their cells, in FP64, and sends those of other ranks to the outbox. A bit is
/// cleared once its particle is settled, so a second pass, with a larger outbox, takes only the rest.
template <class X, class V>
struct Relocate {
  BinGrid grid;
  Columns<X, V> columns;
  Bin* key;
  Word* astray;
  Landing landing;
  OutboxView outbox;

  SEMIPIC_HD void operator()(std::size_t word) const {
    Word left = astray[word];
    if (left == 0) return;
    for (Word bits = left; bits != 0; bits &= bits - 1) {
      if (settle(static_cast<Slot>(word * word_bits) + lowest_one(bits))) left ^= bits & ~(bits - 1);
    }
    astray[word] = left;
  }

  /// False if the outbox is full, which changes nothing.
  SEMIPIC_HD bool settle(Slot slot) const {
    const auto species = static_cast<int>(key[slot] % grid.species);
    ParticleRecord p = columns.record(slot, grid.first + grid.cell_at(key[slot] / grid.species), species);
    const bool waits = slot < landing.waiting;
    if (waits) p.offset = vec_cast<double>(landing.unwrapped(columns.offset(slot), columns.velocity(slot)));
    grid.box.relocate(p);
    const Bin bin = grid.bin_of(p.cell, species);
    if (bin == no_bin) {
      const Slot place = atomic_add(outbox.wanted, Slot{1});
      if (place >= outbox.capacity) return false;
      outbox.records[place] = p;
    }
    key[slot] = bin;
    columns.store(slot, p);
    // The move must not advance this offset again. An offset is never negative, so its sign bit can say so.
    X& marked = (landing.marked_axis == 0   ? columns.x
                 : landing.marked_axis == 1 ? columns.y
                                            : columns.z)[slot];
    if (waits) marked = -std::fabs(marked);
    return true;
  }
};

/// The slots from `binned` on are the tail, which is in no bin yet. All of it counts as moving.
struct CountMovers {
  Movers movers;
  Slot binned, size;
  SEMIPIC_HD void operator()(std::size_t word) const {
    const Word sorted = bits_below(word, binned);
    Word moving = sorted != 0 ? movers.moving[word] & sorted : 0;
    if (sorted != ~Word{0}) movers.moving[word] = moving |= bits_below(word, size) & ~sorted;
    movers.before[word] = ones(moving);
  }
};

/// On a GPU a few threads share a word, so that its keys are asked for at once.
struct ListKeys {
  static constexpr Slot sharers = this_side == Side::gpu ? 4 : 1;
  static constexpr Slot share = word_bits / sharers;
  Movers movers;
  const Bin* key;
  Bin* __restrict__ keys;
  SEMIPIC_HD void operator()(std::size_t thread) const {
    const auto first = static_cast<Slot>(thread * share);
    Word bits = movers.moving[first / word_bits] >> first % word_bits & ~Word{0} >> (word_bits - share);
    if (bits == 0) return;
    Bin* next = keys + movers_before(movers, first);
    if constexpr (this_side == Side::gpu) {
      Bin found[share];
      SEMIPIC_UNROLL
      for (Slot n = 0; n < share; ++n) found[n] = (bits >> n & 1) != 0 ? key[first + n] : 0;
      SEMIPIC_UNROLL
      for (Slot n = 0; n < share; ++n) {
        if ((bits >> n & 1) != 0) *next++ = found[n];
      }
    } else {
      for (; bits != 0; bits &= bits - 1) *next++ = key[first + lowest_one(bits)];
    }
  }
};

/// A bin's new stretch is [first, end) for its stayers, and then its arrivals; see plan_kernels.hpp.
struct PlaceBin {
  Movers movers;
  Arrivals arrivals;
  Slot *begin, *count;
  bool any_binned;
  SEMIPIC_HD Slot stayers_before(Slot slot) const {
    return any_binned ? slot - movers_before(movers, slot) : 0;
  }
  SEMIPIC_HD void operator()(std::size_t bin) const {
    const Slot old_begin = begin[bin], old_count = count[bin], arriving = arrivals.count[bin];
    const Slot first = arrivals.before[bin] + stayers_before(old_begin);
    begin[bin] = first;
    if (old_count == 0 && arriving == 0) return;
    const Slot end = arrivals.before[bin] + stayers_before(old_begin + old_count);
    count[bin] = end - first + arriving;
    arrivals.count[bin] = end;
  }
};

/// The plan is kept as the source of each new slot, and not as the destination of each old one. The move can
/// then write whole waves in order, and a deposit meets the particles cell by cell.
struct FindSources {
  Movers movers;
  const Bin* key;
  const Slot* ranks;
  Arrivals arrivals;
  Strays strays;
  Slot size;
  Slot* source;

  SEMIPIC_HD void enter(Slot slot, Slot place) const {
    source[place] = slot;
    const std::int64_t step = std::int64_t{place} - slot;
    if ((strays.descending ? -step : step) <= strays.reach) return;
    if (const Slot number = atomic_add(strays.count, Slot{1}); number < strays.room)
      strays.slots[number] = place;
  }
};

/// For a CPU. The stayers and the movers of a word each have a loop, since a branch would be mispredicted.
struct FindSourcesByWord : FindSources {
  SEMIPIC_HD void operator()(std::size_t word) const {
    const FindSources own = *this;  // which the stores cannot touch
    const auto first = static_cast<Slot>(word * word_bits);
    const Word moving = movers.moving[word];
    Slot mover = movers.before[word], stayer = first - mover;
    for (Word bits = ~moving & bits_below(word, size); bits != 0; bits &= bits - 1) {
      const Slot slot = first + lowest_one(bits);
      own.enter(slot, own.arrivals.before[own.key[slot]] + stayer++);
    }
    for (Word bits = moving; bits != 0; bits &= bits - 1, ++mover) {
      const Slot slot = first + lowest_one(bits);
      if (const Bin bin = own.key[slot]; bin != no_bin)
        own.enter(slot, own.arrivals.count[bin] + own.ranks[mover]);
    }
  }
};

/// For a GPU. A thread takes several slots, with all their loads before the first store.
///
/// A mover's source is stored among those of its new cell, and is cheap only while the L2 cache still holds
/// these. So where the planes of cells are few and large, the blocks go through all of them side by side.
struct FindSourcesBySlot : FindSources {
  static constexpr Slot per_thread = 4, stride = 256, per_block = per_thread * stride;
  Slot planes, blocks_in_plane;

  FindSourcesBySlot(const FindSources& body, Int3 cells)
      : FindSources(body),
        planes(cells.z < cells.y ? cells.z : 1),
        blocks_in_plane(size / per_block / planes + 1) {}

  std::size_t threads() const { return std::size_t{planes} * blocks_in_plane * stride; }

  SEMIPIC_HD void operator()(std::size_t thread) const {
    const auto turn = static_cast<Slot>(thread / stride);
    const Slot block = turn % planes * blocks_in_plane + turn / planes;
    if (block > size / per_block) return;
    const Slot first = block * per_block + static_cast<Slot>(thread % stride);
    Bin bins[per_thread];
    Word moving[per_thread];
    Slot before[per_thread], bases[per_thread], places[per_thread];
    SEMIPIC_UNROLL
    for (Slot n = 0; n < per_thread; ++n) {
      const Slot slot = first + n * stride < size ? first + n * stride : size - 1;
      bins[n] = key[slot];
      moving[n] = movers.moving[slot / word_bits];
      before[n] = movers.before[slot / word_bits];
    }
    SEMIPIC_UNROLL
    for (Slot n = 0; n < per_thread; ++n) {
      const Slot slot = first + n * stride,
                 mover = before[n] + ones(moving[n] & ((Word{1} << slot % word_bits) - 1));
      const bool moves = (moving[n] >> slot % word_bits & 1) != 0;
      bases[n] = (moves ? arrivals.count : arrivals.before)[bins[n] == no_bin ? 0 : bins[n]];
      places[n] = slot - mover;
      if (moves) places[n] = ranks[mover];
    }
    SEMIPIC_UNROLL
    for (Slot n = 0; n < per_thread; ++n) {
      if (const Slot slot = first + n * stride; slot < size && bins[n] != no_bin)
        enter(slot, bases[n] + places[n]);
    }
  }
};

template <class X, class V>
struct Carry {
  Columns<X, V> from, to;
  const Bin* from_key;
  Bin* to_key;
  Landing landing;

  SEMIPIC_HD void operator()(Slot old_slot, Slot slot) const {
    const Vec3<V> v = from.velocity(old_slot);
    const Vec3<X> s = from.offset(old_slot);
    const double charge = from.charge[old_slot];
    const std::uint64_t id = from.id[old_slot];
    const Bin key = from_key[old_slot];
    to.set_offset(slot, landing.of(old_slot, s, v));
    to.set_velocity(slot, v);
    to.charge[slot] = charge;
    to.id[slot] = id;
    to_key[slot] = key;
  }
};

/// The free slots lie where no wave writes, so a stray is safe there until its own wave comes.
template <class X, class V>
struct Rescue {
  Carry<X, V> carry;
  const Slot* slots;
  Slot first_free;
  Slot* source;
  SEMIPIC_HD void operator()(std::size_t number) const {
    const Slot refuge = first_free + static_cast<Slot>(number);
    carry(source[slots[number]], refuge);
    source[slots[number]] = refuge;
  }
};

template <class X, class V>
struct Move {
  Carry<X, V> carry;
  const Slot* source;
  Slot first;
  SEMIPIC_HD void operator()(std::size_t number) const {
    const Slot slot = first + static_cast<Slot>(number);
    carry(source[slot], slot);
  }
};

template <class X, class V>
struct Land {
  Columns<X, V> columns;
  Landing landing;
  SEMIPIC_HD void operator()(std::size_t number) const {
    const auto slot = static_cast<Slot>(number);
    columns.set_offset(slot, landing.of(slot, columns.offset(slot), columns.velocity(slot)));
  }
};

template <class T>
struct Gather {
  T* to;
  const T* from;
  const Slot* source;
  SEMIPIC_HD void operator()(std::size_t i) const { to[i] = from[source[i]]; }
};

template <class Body>
void with_columns(const Particles& particles, const Body& body) {
  with_level(particles.precision(), [&](auto level) { body(particles.columns<decltype(level)>()); });
}

std::size_t words_in(std::size_t slots) { return (slots + word_bits - 1) / word_bits; }

struct Kernels final : PlanKernels {
  void relocate(Particles& p, Word* astray, const Landing& landing, OutboxView outbox) const override {
    with_columns(p, [&]<class X, class V>(const Columns<X, V>& columns) {
      for_each(p.exec(), words_in(p.size),
               Relocate<X, V>{p.grid(), columns, p.key.data(), astray, landing, outbox});
    });
  }
  void count_movers(const Particles& p, Movers movers) const override {
    for_each(p.exec(), words_in(p.size) + 1, CountMovers{movers, p.binned, p.size});
  }
  void list_keys(const Particles& p, Movers movers, Bin* keys) const override {
    for_each(p.exec(), words_in(p.size) * ListKeys::sharers, ListKeys{movers, p.key.data(), keys});
  }
  void place_bins(Particles& p, Movers movers, Arrivals arrivals) const override {
    for_each(p.exec(), p.count.size(),
             PlaceBin{movers, arrivals, p.begin.data(), p.count.data(), p.binned > 0});
  }
  void find_sources(const Particles& p, Movers movers, const Slot* ranks, Arrivals arrivals, Strays strays,
                    Slot* source) const override {
    const FindSources body{movers, p.key.data(), ranks, arrivals, strays, p.size, source};
    if constexpr (this_side == Side::cpu) {
      for_each(p.exec(), words_in(p.size), FindSourcesByWord{body});
    } else {
      const FindSourcesBySlot by_slot(body, p.grid().cells);
      for_each(p.exec(), by_slot.threads(), by_slot);
    }
  }
  void rescue(Particles& p, const Landing& landing, const Slot* slots, Slot count, Slot first_free,
              Slot* source) const override {
    with_columns(p, [&]<class X, class V>(const Columns<X, V>& columns) {
      for_each(
          p.exec(), std::size_t{count},
          Rescue<X, V>{{columns, columns, p.key.data(), p.key.data(), landing}, slots, first_free, source});
    });
  }
  void move(Particles& p, const Moves& moves) const override {
    if (this_side == Side::cpu) return move_on_cpu(p, moves);
    with_columns(p, [&]<class X, class V>(const Columns<X, V>& columns) {
      const Carry<X, V> carry{moves.old(columns), columns, p.key.data() + moves.shift, p.key.data(),
                              moves.landing};
      moves.for_each_wave(p, [&](Slot first, Slot end) {
        for_each(p.exec(), std::size_t{end - first}, Move<X, V>{carry, moves.source, first});
      });
    });
  }
  void land(Particles& p, const Landing& landing) const override {
    with_columns(p, [&]<class X, class V>(const Columns<X, V>& columns) {
      for_each(p.exec(), std::size_t{landing.waiting}, Land<X, V>{columns, landing});
    });
  }
  void gather(Executor& exec, void* to, const void* from, std::size_t width, const Slot* source,
              std::size_t size) const override {
    with_word(width, [&]<class T>(T) {
      for_each(exec, size, Gather<T>{static_cast<T*>(to), static_cast<const T*>(from), source});
    });
  }
};

}  // namespace

SEMIPIC_EXPORT_KERNELS(packed::PlanKernels, Kernels)

}  // namespace semipic
