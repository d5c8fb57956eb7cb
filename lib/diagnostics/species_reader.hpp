// Reads one species' particles in FP64, whatever their storage and precision, for `*_kernels.cpp` files.
#pragma once

#include <algorithm>
#include <bit>

#include "lib/data/field.hpp"
#include "lib/data/for_each_particle.hpp"
#include "lib/data/particles.hpp"

namespace semipic {
namespace {

/// Three columns of either type. The branch is uniform, and spares each kernel an instance per level.
struct AnyVectors {
  const void *x, *y, *z;
  bool single;

  SEMIPIC_HD Real3 operator[](Slot i) const { return {read(x, i), read(y, i), read(z, i)}; }
  SEMIPIC_HD double read(const void* column, Slot i) const {
    return single ? static_cast<const float*>(column)[i] : static_cast<const double*>(column)[i];
  }
};

inline AnyVectors any_vectors(const std::array<RealArray, 3>& columns) {
  return {columns[0].bytes().data(), columns[1].bytes().data(), columns[2].bytes().data(),
          columns[0].scalar() == Scalar::f32};
}

/// Three planes of a field, by Layout::index.
inline AnyVectors any_vectors(const Field& field, int first_plane = 0) {
  const std::size_t plane = field.layout().size() * size_of(field.scalar());
  const std::byte* x = field.bytes().data() + first_plane * plane;
  return {x, x + plane, x + 2 * plane, field.scalar() == Scalar::f32};
}

/// Slots first, first + stride, ... below `end`, all of one species in one local cell.
struct Stretch {
  Int3 cell;
  Slot first = 0, end = 0, stride = 1;
};

/// How many threads should share a bin so that each takes about 256 of its particles, on a GPU.
inline Slot sharers_of_long_bins(const Particles& particles) {
  return this_side == Side::gpu ? particles.size / 256 / std::max<Bin>(particles.grid().bin_count(), 1) + 1
                                : 1;
}

/// A bin is read in whole lines, unless most bins are empty or nearly so.
inline Slot sharers_for_lines(const Particles& particles) {
  const Slot mean = particles.size / std::max<Bin>(particles.grid().bin_count(), 1);
  return std::clamp<Slot>(std::bit_floor(mean), 1, threads_per_bin) *
         ((sharers_of_long_bins(particles) - 1) / threads_per_bin + 1);
}

/// Splits a species into stretches, so that a thread can sum in registers before it touches shared results.
struct SpeciesReader {
  BinGrid grid;
  Selection selection;
  AnyVectors offset, velocity;
  const double* charge;
  int species;
  Slot sharers;  ///< stretches per bin
  std::size_t binned_stretches;

  SpeciesReader(const Particles& particles, int species_index)
      : SpeciesReader(particles, species_index, sharers_for_lines(particles)) {}
  SpeciesReader(const Particles& particles, int species_index, Slot stretches_per_bin)
      : grid(particles.grid()),
        selection(particles.all()),
        offset(any_vectors(particles.offset)),
        velocity(any_vectors(particles.velocity)),
        charge(particles.charge.data()),
        species(species_index),
        sharers(stretches_per_bin),
        binned_stretches(selection.begin == nullptr ? 0 : std::size_t{grid.cell_count()} * sharers) {}

  std::size_t stretches() const { return binned_stretches + (selection.tail_end - selection.tail_begin); }

  /// Each particle of the unordered tail is a stretch, which is empty if it is of another species.
  SEMIPIC_HD Stretch stretch(std::size_t number) const {
    if (number < binned_stretches) {
      const auto cell = static_cast<std::uint32_t>(number / sharers);
      const Bin bin = cell * grid.species + species;
      return {grid.cell_at(cell), selection.first_of(bin) + static_cast<Slot>(number % sharers),
              selection.end_of(bin), sharers};
    }
    const Slot i = selection.tail_begin + static_cast<Slot>(number - binned_stretches);
    const Bin bin = selection.key[i];
    if (bin == no_bin || static_cast<int>(bin % grid.species) != species) return {};
    return {grid.cell_at(bin / grid.species), i, i + 1, 1};
  }

  /// In the box, also where a periodic TSC cell reaches below 0.
  SEMIPIC_HD Real3 position(Int3 cell, Slot i, const Real3& spacing) const {
    Real3 x = offset[i];
    SEMIPIC_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      x[axis] += grid.first[axis] + cell[axis] - cell_shift(grid.box.shape);
      if (x[axis] < 0) x[axis] += grid.box.cells[axis];
      x[axis] *= spacing[axis];
    }
    return x;
  }
};

}  // namespace
}  // namespace semipic
