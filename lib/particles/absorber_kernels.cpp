// One kernel takes the outbox and the list at every precision, since each would have its own interpreter.
#include "lib/exec/for_each.hpp"
#include "lib/particles/absorber.hpp"

namespace semipic {
namespace {

using namespace detail;

template <class X, class V>
Columns<X, V> columns_if_stored(const Particles* list) {
  const bool stored = list != nullptr && list->offset[0].scalar() == scalar_of<X> &&
                      list->velocity[0].scalar() == scalar_of<V>;
  return stored ? list->columns<X, V>() : Columns<X, V>{};
}

struct Absorb {
  AbsorberView absorber;
  OutboxView outbox;
  std::size_t records;
  Bin* key;
  PendingMoves pending;
  // One of these has data.
  Columns<double, double> full;
  Columns<float, double> mixed;
  Columns<float, float> single;

  template <class X, class V>
  SEMIPIC_HD ParticleRecord read(const Columns<X, V>& columns, Slot slot) const {
    const BinGrid& grid = absorber.grid;
    ParticleRecord p = columns.record(slot, grid.first + grid.cell_at(key[slot] / grid.species),
                                      static_cast<int>(key[slot] % grid.species));
    p.offset = vec_cast<double>(pending.landing.of(slot, columns.offset(slot), columns.velocity(slot)));
    return p;
  }

  SEMIPIC_HD bool is_near(Bin bin) const {
    return absorber.grid.near_absorber[bin / absorber.grid.species] != 0;
  }

  SEMIPIC_HD bool holds(const ParticleRecord& p) const {
    const ParticleBox& box = absorber.grid.box;
    Real3 position;
    SEMIPIC_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      const double x = p.cell[axis] - cell_shift(box.shape) + p.offset[axis];
      position[axis] = (x < 0 && box.periodic[axis] ? x + box.cells[axis] : x) * absorber.spacing[axis];
    }
    return absorber.profile(position) != 0;
  }

  /// A full outbox leaves the slot as it is, for the next pass.
  SEMIPIC_HD void take_out(Slot slot, const ParticleRecord& p) const {
    const Slot place = atomic_add(outbox.wanted, Slot{1});
    if (place >= outbox.capacity) return;
    outbox.records[place] = p;
    key[slot] = no_bin;
    if (pending.moving == nullptr) return;
    std::uint32_t* word = pending.moving + slot / 32;
    const std::uint32_t bit = 1U << slot % 32;
    if ((atomic_add(word, 0U) & bit) == 0) atomic_add(word, bit);
  }

  SEMIPIC_HD void operator()(std::size_t i) const {
    const auto slot = static_cast<Slot>(i - records);
    ParticleRecord p;
    if (i < records) {
      if (is_removed(outbox.records[i])) return;
      if (const Bin bin = absorber.grid.bin_of(outbox.records[i].cell, 0); bin != no_bin && !is_near(bin))
        return;
      p = outbox.records[i];
    } else {
      if (key[slot] == no_bin || !is_near(key[slot])) return;
      p = full.x != nullptr ? read(full, slot) : mixed.x != nullptr ? read(mixed, slot) : read(single, slot);
    }
    if (!holds(p)) return;
    mark_removed(p);
    i < records ? void(outbox.records[i] = p) : take_out(slot, p);
  }
};

struct Kernels final : AbsorberKernels {
  void absorb(Executor& exec, const AbsorberView& absorber, OutboxView outbox, std::size_t size,
              const Particles* list, const PendingMoves& pending) const override {
    for_each(exec, size + (list != nullptr ? list->size : 0),
             Absorb{absorber, outbox, size, list != nullptr ? list->key.data() : nullptr, pending,
                    columns_if_stored<double, double>(list), columns_if_stored<float, double>(list),
                    columns_if_stored<float, float>(list)});
  }
};

}  // namespace

SEMIPIC_EXPORT_KERNELS(detail::AbsorberKernels, Kernels)

}  // namespace semipic
