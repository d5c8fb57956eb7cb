// The push of `sort=packed` on the CPU. Threads take equal blocks of slots, whatever cells they lie in. A
// block passes through three short loops, whose turns the processor can overlap: fields, motion and bins.
#include <algorithm>
#include <functional>
#include <utility>

#include "lib/data/displacement.hpp"
#include "lib/exec/dispatch.hpp"
#include "strategies/frames/cpu/interpolant.hpp"
#include "strategies/sort/packed/marks.hpp"

namespace semipic::packed {
namespace {

using namespace cpu;

constexpr Slot block_size = 8 * word_bits;

/// With room for a pack that starts at the last slot.
template <class T>
struct alignas(pack_alignment) Row {
  T value[block_size + pack_alignment / sizeof(T)];
};

/// What the loops hand to each other, by slot of the block. Cells are in the order of the live axes.
template <class X, class V>
struct Block {
  Slot first = 0, size = 0;
  Row<V> beta_e[3], beta_b[3];
  Row<V> beta_e_start[3], gamma, rise;  ///< only with relativity
  Row<int> cell[3], species;
  Row<X> moved[3];     ///< the offsets from the old cell
  Row<int> halves[3];  ///< twice those, rounded down
};

template <class Isa, class X, class V>
class BlockPush {
 public:
  BlockPush(const Context& context, Particles& particles, const Fields& fields, Marks marks)
      : axes_(particles.grid(), context.layout()),
        stepper_(particles.grid(), axes_),
        columns_(particles.columns<X, V>()),
        key_(particles.key.data()),
        begin_(particles.begin.data()),
        count_(particles.count.data()),
        e_(fields.e_push),
        b_(fields.b_node_old),
        shift_(fields.shift),
        e_start_(starting_e<double>(fields.b_node_old)),
        is_displaced_(context.problem()),
        betas_(particles.betas()),
        mover_(Mover<V>::of(context.problem())),
        shape_(context.problem().shape),
        marks_(marks) {}

  void operator()(Slot first, Slot size) const {
    Block<X, V> block;
    block.first = first;
    block.size = size;
    with_dims(axes_, [&]<class D>(D) {
      with_shape(shape_, [&]<class S>(S) { Isa::run([&] { gather<S::value, D::value>(block); }); });
    });
    with_law<std::is_same_v<V, double>>(!e_start_.empty(), [&]<class R>(R) {
      if constexpr (R::value) {
        with_dims(axes_, [&]<class D>(D) {
          with_shape(shape_, [&]<class S>(S) { Isa::run([&] { gather_start<S::value, D::value>(block); }); });
        });
      }
      if constexpr (R::value) predict(block);
      advance<R::value>(block);
    });
    if (is_displaced_.takes_any()) {
      with_dims(axes_, [&]<class D>(D) {
        with_shape(shape_, [&]<class S>(S) { Isa::run([&] { displace<S::value, D::value>(block); }); });
      });
    }
    store_offsets(block);
    with_dims(axes_, [&]<class D>(D) { Isa::run([&] { rebin<D::value>(block); }); });
  }

 private:
  static constexpr int lanes = Isa::lanes;
  using Reals = Pack<V, lanes>;
  using Offsets = Pack<X, lanes>;
  using Ints = Pack<int, lanes>;

  /// A pack that runs past the end of a bin is overwritten by the next bin's.
  template <Shape shape, int dims>
  SEMIPIC_HD void gather(Block<X, V>& block) const {
    const Vec3<const X*> offset = axes_.ordered<dims>(Vec3<const X*>{columns_.x, columns_.y, columns_.z});
    const Slot first = block.first, end = first + block.size;
    for (Slot slot = first; slot < end;) {
      const Bin number = axes_.by_species.into(key_[slot]);
      const Int3 cell = axes_.cell_at<dims>(number);
      const CellNodes<shape> nodes(axes_, cell);
      const Interpolant<Isa, V, shape, dims> e(e_, nodes), b(b_, nodes);
      for (Bin species = 0, bin = number * axes_.species; species < axes_.species; ++species, ++bin) {
        const Slot bin_end = std::min(begin_[bin] + count_[bin], end);
        const typename Mover<V>::Beta beta(betas_[species]);
        for (std::size_t i = slot; i < bin_end; i += lanes) {
          fetch_ahead(i);
          const Vec3<Reals> s = offsets_at(offset, i);
          const Vec3<Reals> beta_e = beta.times(e.at(s)), beta_b = beta.times(b.at(s));
          SEMIPIC_UNROLL
          for (int axis = 0; axis < 3; ++axis) {
            store(block.beta_e[axis].value + (i - first), beta_e[axis]);
            store(block.beta_b[axis].value + (i - first), beta_b[axis]);
            if (axis < dims) store(block.cell[axis].value + (i - first), broadcast<Isa, Ints>(cell[axis]));
          }
          store(block.species.value + (i - first), broadcast<Isa, Ints>(static_cast<int>(species)));
        }
        slot = std::max(slot, bin_end);
      }
    }
  }

  template <Shape shape, int dims>
  SEMIPIC_HD void gather_start(Block<X, V>& block) const {
    const Vec3<const X*> offset = axes_.ordered<dims>(Vec3<const X*>{columns_.x, columns_.y, columns_.z});
    const Slot first = block.first, end = first + block.size;
    for (Slot slot = first; slot < end;) {
      const Bin number = axes_.by_species.into(key_[slot]);
      const Interpolant<Isa, V, shape, dims> e(e_start_,
                                               CellNodes<shape>(axes_, axes_.cell_at<dims>(number)));
      for (Bin species = 0, bin = number * axes_.species; species < axes_.species; ++species, ++bin) {
        const Slot bin_end = std::min(begin_[bin] + count_[bin], end);
        const auto beta = broadcast<Isa, Reals>(betas_[species]);
        for (std::size_t i = slot; i < bin_end; i += lanes) {
          const Vec3<Reals> beta_e = beta * e.at(offsets_at(offset, i));
          SEMIPIC_UNROLL
          for (int axis = 0; axis < 3; ++axis)
            store(block.beta_e_start[axis].value + (i - first), beta_e[axis]);
        }
        slot = std::max(slot, bin_end);
      }
    }
  }

  /// Asks for the next block.
  SEMIPIC_HD void fetch_ahead(std::size_t slot) const {
    const auto fetch = [slot](const auto* column) {
      // NOLINTNEXTLINE(performance-no-int-to-ptr): the address may lie past the array
      __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<std::uintptr_t>(column + slot) +
                                                       block_size * sizeof(*column)),
                         1, 2);
    };
    const Columns<X, V>& p = columns_;
    fetch(p.x), fetch(p.y), fetch(p.z), fetch(p.vx), fetch(p.vy), fetch(p.vz), fetch(key_);
  }

  /// Each prediction is one long chain of operations, so it has a loop of its own.
  void predict(Block<X, V>& block) const {
    Isa::run([&block, p = columns_, first = block.first, size = block.size] {
      for (Slot i = 0; i < size; i += lanes) {
        const Vec3<Reals> u{read_as<Isa, V>(p.vx + first + i, size - i),
                            read_as<Isa, V>(p.vy + first + i, size - i),
                            read_as<Isa, V>(p.vz + first + i, size - i)};
        const auto predicted =
            Relativity<Reals, Isa>::predict(u, pack_at(block.beta_e_start, i), pack_at(block.beta_b, i));
        store(block.gamma.value + i, predicted.gamma);
        store(block.rise.value + i, predicted.rise);
      }
    });
  }

  template <bool relativistic>
  void advance(Block<X, V>& block) const {
    Isa::run([&block, p = columns_, mover = mover_, first = block.first, size = block.size] {
      Slot i = 0;
      for (; i + lanes <= size; i += lanes) advance_pack<relativistic>(block, p, mover, first + i, i, lanes);
      if (i < size) advance_pack<relativistic>(block, p, mover, first + i, i, size - i);
    });
  }

  /// Adds to the electrons' `moved`, while the store still has their old offsets.
  template <Shape shape, int dims>
  SEMIPIC_HD void displace(Block<X, V>& block) const {
    const Vec3<const X*> offset = axes_.ordered<dims>(Vec3<const X*>{columns_.x, columns_.y, columns_.z});
    const Slot first = block.first, end = first + block.size;
    for (Slot slot = first; slot < end;) {
      const Bin bin = key_[slot], number = axes_.by_species.into(bin);
      const Slot bin_begin = std::exchange(slot, std::min(begin_[bin] + count_[bin], end));
      if (!is_displaced_(betas_[bin - number * axes_.species])) continue;
      const Interpolant<Isa, V, shape, dims> shift(shift_,
                                                   CellNodes<shape>(axes_, axes_.cell_at<dims>(number)));
      for (Slot i = bin_begin; i < slot; i += lanes) {
        const Vec3<Reals> by = shift.at(offsets_at(offset, i));
        SEMIPIC_UNROLL
        for (int axis = 0; axis < 3; ++axis) {
          X* moved = block.moved[axis].value + (i - first);
          Isa::write(moved, load<lanes>(moved) + pack_cast<X>(by[axis]), slot - i);
        }
      }
    }
  }

  SEMIPIC_HD static Vec3<Reals> offsets_at(const Vec3<const X*>& offset, std::size_t i) {
    return {pack_cast<V>(load<lanes>(offset.x + i)), pack_cast<V>(load<lanes>(offset.y + i)),
            pack_cast<V>(load<lanes>(offset.z + i))};
  }

  SEMIPIC_HD static Vec3<Reals> pack_at(const Row<V> (&rows)[3], std::size_t i) {
    return {load<lanes>(rows[0].value + i), load<lanes>(rows[1].value + i), load<lanes>(rows[2].value + i)};
  }

  void store_offsets(Block<X, V>& block) const {
    Isa::run([&block, p = columns_, first = block.first, size = block.size] {
      wrap(block.moved[0].value, p.x + first, block.halves[0].value, size);
      wrap(block.moved[1].value, p.y + first, block.halves[1].value, size);
      wrap(block.moved[2].value, p.z + first, block.halves[2].value, size);
    });
  }

  template <bool relativistic>
  SEMIPIC_HD static void advance_pack(Block<X, V>& block, const Columns<X, V>& p, const Mover<V>& mover,
                                      std::size_t slot, std::size_t i, Slot count) {
    const Vec3<Reals> offset{read_as<Isa, V>(p.x + slot, count), read_as<Isa, V>(p.y + slot, count),
                             read_as<Isa, V>(p.z + slot, count)};
    const Vec3<Reals> before{read_as<Isa, V>(p.vx + slot, count), read_as<Isa, V>(p.vy + slot, count),
                             read_as<Isa, V>(p.vz + slot, count)};
    typename Mover<V>::template Motion<Reals> after{offset, before};
    if constexpr (relativistic) {
      after = mover.template push_predicted<Isa>(
          after, {load<lanes>(block.gamma.value + i), load<lanes>(block.rise.value + i)},
          pack_at(block.beta_e, i), pack_at(block.beta_b, i));
    } else {
      after = mover.push_in_scaled(after, pack_at(block.beta_e, i), pack_at(block.beta_b, i));
    }
    const Vec3<V*> velocities{p.vx, p.vy, p.vz};
    SEMIPIC_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      Isa::write(velocities[axis] + slot, after.velocity[axis], count);
      store(block.moved[axis].value + i, pack_cast<X>(after.offset[axis]));
    }
  }

  /// A step too long for an int, or a NaN, is taken as one that leaves any box.
  SEMIPIC_HD static void wrap(const X* moved, X* offset, int* halves, Slot size) {
    const auto below_one = broadcast<Isa, Offsets>(stored_offset<X>(1)),
               most = broadcast<Isa, Offsets>(0x1p30F);
    for (std::size_t i = 0; i < size; i += lanes) {
      const Offsets s = load<lanes>(moved + i);
      Offsets whole = s, twice = s + s;
      twice = twice < most ? twice : most;
      twice = twice > -most ? twice : -most;
      Isa::floor(whole), Isa::floor(twice);
      const Offsets rest = s - whole;
      Isa::write(offset + i, rest < below_one ? rest : below_one, static_cast<Slot>(size - i));
      store(halves + i, pack_cast<int>(twice));
    }
  }

  template <int dims>
  SEMIPIC_HD void rebin(Block<X, V>& block) const {
    const Vec3<const int*> halves = axes_.ordered<dims>(
        Vec3<const int*>{block.halves[0].value, block.halves[1].value, block.halves[2].value});
    const Stepper stepper = stepper_;
    const Slot size = block.size;
    Bin* key = key_ + block.first;
    Row<int> changed, lost;
    for (Slot i = size; i % word_bits != 0; ++i) changed.value[i] = lost.value[i] = 0;
#pragma omp simd
    for (std::size_t i = 0; i < size; ++i) {
      const Bin next = next_bin<dims>(stepper, block, halves, i);
      changed.value[i] = next != key[i] ? -1 : 0;
      lost.value[i] = next == no_bin ? -1 : 0;
      key[i] = (next & ~lost.value[i]) | (key[i] & lost.value[i]);
    }
    for (Slot i = 0; i < size; i += word_bits) {
      const Slot word = (block.first + i) / word_bits;
      marks_.moving[word] = signs(changed.value + i);
      for (Word astray = marks_.astray[word] = signs(lost.value + i); astray != 0; astray &= astray - 1) {
        const Slot n = i + std::countr_zero(astray);
        columns_.set_offset(block.first + n,
                            {block.moved[0].value[n], block.moved[1].value[n], block.moved[2].value[n]});
      }
    }
  }

  template <int dims>
  SEMIPIC_HD static Bin next_bin(const Stepper& stepper, const Block<X, V>& block,
                                 const Vec3<const int*>& halves, std::size_t i) {
    return stepper.next_bin<dims>({block.cell[0].value[i], dims > 1 ? block.cell[1].value[i] : 0,
                                   dims > 2 ? block.cell[2].value[i] : 0},
                                  {halves.x[i], halves.y[i], halves.z[i]}, block.species.value[i]);
  }

  SEMIPIC_HD static Word signs(const int* values) {
    Word bits = 0;
    SEMIPIC_UNROLL
    for (Slot i = 0; i < word_bits; i += lanes) bits |= Isa::signs(load<lanes>(values + i)) << i;
    return bits;
  }

  LiveAxes axes_;
  Stepper stepper_;
  Columns<X, V> columns_;
  Bin* key_;
  const Slot *begin_, *count_;
  AnyVectorField e_, b_, shift_, e_start_;
  ElectronTest is_displaced_;
  const double* betas_;
  Mover<V> mover_;
  Shape shape_;
  Marks marks_;
};

}  // namespace

void push_on_cpu(const Context& context, Particles& particles, const Fields& fields, Marks marks) {
  std::function<void(Slot first, Slot size)> push;
  with_simd(chosen_simd(), [&]<class Isa>(Isa) {
    with_level(context.precision(), [&]<class L>(L) {
      push = BlockPush<Isa, typename L::Position, typename L::Velocity>(context, particles, fields, marks);
    });
  });
  constexpr std::size_t blocks_at_once = 32;
  const std::size_t size = particles.size;
#pragma omp parallel for schedule(dynamic, blocks_at_once) if (size > blocks_at_once * block_size)
  for (std::size_t first = 0; first < size; first += block_size)
    push(static_cast<Slot>(first), static_cast<Slot>(std::min<std::size_t>(size - first, block_size)));
}

}  // namespace semipic::packed
