#include "lib/diagnostics/track_kernels.hpp"

#include "lib/diagnostics/species_reader.hpp"

namespace semipic {
namespace {

struct FindTracked {
  SpeciesReader reader;
  const std::uint64_t* id;
  Real3 spacing;
  detail::WantedIds wanted;
  double* out;

  SEMIPIC_HD void operator()(std::size_t number) const {
    const Stretch stretch = reader.stretch(number);
    for (Slot i = stretch.first; i < stretch.end; i += stretch.stride) {
      const std::uint32_t mark = detail::WantedIds::mark_of(id[i], wanted.mark_bits);
      if ((wanted.marks[mark / 32] >> mark % 32 & 1) != 0) note(stretch.cell, i);
    }
  }

  SEMIPIC_HD void note(Int3 cell, Slot i) const {
    std::size_t low = 0;
    for (std::size_t high = wanted.count; high - low > 1;) {
      const std::size_t middle = (low + high) / 2;
      (wanted.ids[middle] <= id[i] ? low : high) = middle;
    }
    if (wanted.ids[low] != id[i]) return;
    const Real3 x = reader.position(cell, i, spacing), u = reader.velocity[i];
    double* values = out + low * detail::WantedIds::values;
    SEMIPIC_UNROLL
    for (int axis = 0; axis < 3; ++axis) values[axis] = x[axis], values[3 + axis] = u[axis];
    values[6] = 1;
  }
};

struct PickIds {
  SpeciesReader reader;
  const std::uint64_t* id;
  std::uint64_t limit;
  std::uint64_t* picked;
  std::size_t room;
  Slot* count;

  SEMIPIC_HD void operator()(std::size_t number) const {
    const Stretch stretch = reader.stretch(number);
    for (Slot i = stretch.first; i < stretch.end; i += stretch.stride) {
      if (detail::lot_of(id[i]) > limit) continue;
      if (const Slot place = atomic_add(count, Slot{1}); place < room) picked[place] = id[i];
    }
  }
};

struct Kernels final : detail::TrackKernels {
  void find(const Particles& particles, int species, Real3 spacing, detail::WantedIds wanted,
            double* out) const override {
    const SpeciesReader reader(particles, species);
    for_each(particles.exec(), reader.stretches(),
             FindTracked{reader, particles.id.data(), spacing, wanted, out});
  }

  void pick(const Particles& particles, int species, std::uint64_t limit, Array<std::uint64_t>& ids,
            Slot* count) const override {
    const SpeciesReader reader(particles, species);
    for_each(particles.exec(), reader.stretches(),
             PickIds{reader, particles.id.data(), limit, ids.data(), ids.size(), count});
  }
};

}  // namespace

SEMIPIC_EXPORT_KERNELS(detail::TrackKernels, Kernels)

}  // namespace semipic
