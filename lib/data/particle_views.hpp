// What kernels see of a rank's particles.
#pragma once

#include <cstdint>

#include "lib/data/layout.hpp"
#include "lib/physics/mover.hpp"

namespace semipic {

/// A place in the particle arrays. A rank that would need 2^32 of them is refused.
using Slot = std::uint32_t;
/// A bin holds one species in one cell: bin = cell number * species count + species, with x fastest.
using Bin = std::uint32_t;
inline constexpr Bin no_bin = ~Bin{0};

/// The offsets [low, high) that stay in a cell: [0, 1), except where a wall cuts a TSC cell in half.
template <class T>
struct CellLimits {
  Vec3<T> low, high;
  SEMIPIC_HD bool hold(const Vec3<T>& s) const {
    return s.x >= low.x && s.x < high.x && s.y >= low.y && s.y < high.y && s.z >= low.z && s.z < high.z;
  }
};

/// One rank's particle cells (see particle_record.hpp): its mesh cells for CIC, its nodes for TSC.
struct BinGrid {
  ParticleBox box;
  Int3 first;  ///< global index of local cell 0
  Int3 cells;
  int species = 0;
  /// By cell, in the executor's memory: not 0 if part of it may lie in the absorber. Null if there is none.
  const std::uint8_t* near_absorber = nullptr;

  SEMIPIC_HD std::uint32_t cell_count() const { return static_cast<std::uint32_t>(product(cells)); }
  SEMIPIC_HD std::uint32_t bin_count() const { return cell_count() * species; }
  SEMIPIC_HD std::uint32_t number_of(Int3 local) const {
    return (local.z * cells.y + local.y) * cells.x + local.x;
  }
  SEMIPIC_HD Int3 cell_at(std::uint32_t number) const {
    const std::uint32_t row = number / cells.x;
    const std::uint32_t z = row / cells.y;
    return {static_cast<int>(number - row * cells.x), static_cast<int>(row - z * cells.y),
            static_cast<int>(z)};
  }
  /// `no_bin` for a particle of another rank.
  SEMIPIC_HD Bin bin_of(Int3 global_cell, int species_index) const {
    const Int3 c = global_cell - first;
    const bool inside = c.x >= 0 && c.x < cells.x && c.y >= 0 && c.y < cells.y && c.z >= 0 && c.z < cells.z;
    return inside ? number_of(c) * species + species_index : no_bin;
  }

  SEMIPIC_HD bool is_near_absorber(std::uint32_t cell_number) const {
    return near_absorber != nullptr && near_absorber[cell_number] != 0;
  }

  /// A cell near the absorber holds no offset, so a push hands all its particles to the outbox to be judged.
  template <class T, Shape shape>
  SEMIPIC_HD CellLimits<T> limits(Int3 local) const {
    return is_near_absorber(number_of(local)) ? CellLimits<T>{} : own_limits<T, shape>(local);
  }
  /// Whatever the absorber. For CIC they are constants, which need no registers.
  template <class T, Shape shape>
  SEMIPIC_HD CellLimits<T> own_limits(Int3 local) const {
    CellLimits<T> limits{{0, 0, 0}, {1, 1, 1}};
    if constexpr (shape == Shape::tsc) {
      constexpr T above_half = sizeof(T) == sizeof(float) ? T(0.5 + 0x1p-24) : T(0.5 + 0x1p-53);
      SEMIPIC_UNROLL
      for (int axis = 0; axis < 3; ++axis) {
        const int cell = first[axis] + local[axis];
        if (!box.periodic[axis] && cell == 0) limits.low[axis] = T(0.5);
        if (!box.periodic[axis] && cell == box.cells[axis]) limits.high[axis] = above_half;
      }
    }
    return limits;
  }
};

inline BinGrid bin_grid_of(const Problem& problem, const Layout& layout) {
  return {particle_box(problem), layout.first, layout.particle_cells(problem.shape),
          static_cast<int>(problem.species.size())};
}

/// The attribute arrays, by slot. X and V are the level's position and velocity types.
template <class X, class V>
struct Columns {
  X *x, *y, *z;
  V *vx, *vy, *vz;
  double* charge;
  std::uint64_t* id;

  SEMIPIC_HD Vec3<X> offset(Slot i) const { return {x[i], y[i], z[i]}; }
  SEMIPIC_HD Vec3<V> velocity(Slot i) const { return {vx[i], vy[i], vz[i]}; }
  SEMIPIC_HD void set_offset(Slot i, const Vec3<X>& s) const { x[i] = s.x, y[i] = s.y, z[i] = s.z; }
  SEMIPIC_HD void set_velocity(Slot i, const Vec3<V>& v) const { vx[i] = v.x, vy[i] = v.y, vz[i] = v.z; }

  SEMIPIC_HD ParticleRecord record(Slot i, Int3 global_cell, int species) const {
    return {global_cell, species, vec_cast<double>(offset(i)), vec_cast<double>(velocity(i)),
            charge[i],   id[i]};
  }
  /// This is where a record's FP64 values are rounded.
  SEMIPIC_HD void store(Slot i, const ParticleRecord& p) const {
    set_offset(i, {stored_offset<X>(p.offset.x), stored_offset<X>(p.offset.y), stored_offset<X>(p.offset.z)});
    set_velocity(i, vec_cast<V>(p.velocity));
    charge[i] = p.charge;
    id[i] = p.id;
  }
  SEMIPIC_HD void move(Slot to, Slot from) const {
    const Vec3<X> s = offset(from);
    const Vec3<V> v = velocity(from);
    const double q = charge[from];
    const std::uint64_t name = id[from];
    set_offset(to, s);
    set_velocity(to, v);
    charge[to] = q;
    id[to] = name;
  }
};

template <class L>
using ColumnsOf = Columns<typename L::Position, typename L::Velocity>;

/// Some of a rank's particles: a stretch of each bin, and an unordered stretch of slots with their bins.
struct Selection {
  const Slot* begin = nullptr;  ///< by bin; null if no binned particle is selected
  const Slot* count = nullptr;
  const Slot* skip = nullptr;  ///< particles to pass over at the front of each bin; null for none
  const Bin* key = nullptr;    ///< by slot
  Slot tail_begin = 0, tail_end = 0;

  SEMIPIC_HD Slot first_of(Bin bin) const { return begin[bin] + (skip != nullptr ? skip[bin] : 0); }
  SEMIPIC_HD Slot end_of(Bin bin) const { return begin[bin] + count[bin]; }
};

/// Records in an executor's memory.
struct RecordSpan {
  const ParticleRecord* data = nullptr;
  std::size_t size = 0;
};

}  // namespace semipic
