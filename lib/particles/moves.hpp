// How a sliding list is sorted with no second copy. Each array has a margin, and the sorted particles are
// written one margin's length from the old ones, a wave of slots at a time, starting on the margin's side.
// A wave then overwrites only particles that earlier waves have read. See docs/packed-sort.md.
//
//   before   | lead |  old order                            |
//   midway   |  new order  | wave |  old order              |      the waves go this way ->
//   after    |  new order                            | lead |      and the next step's go back
//
// Here old slot i lies where new slot i + lead will be written. The threads of a wave run in any order, so
// the particle must be read by an earlier wave than that slot's. This is certain if its own new slot is at
// most i + lead - wave. One that goes further is a stray, which the sort copies aside beforehand.
#pragma once

#include <algorithm>
#include <cstddef>

#include "lib/data/particles.hpp"

namespace semipic {

/// An offset of any size, brought into its cell as ParticleBox::relocate would.
template <class X>
SEMIPIC_HD X offset_in_cell(X offset) {
  constexpr X below_one = sizeof(X) == sizeof(float) ? X(1 - 0x1p-24) : X(1 - 0x1p-53);
  const X rest = offset - std::floor(offset);
  return rest < X(1) ? rest : below_one;
}

/// A push may write the new velocities and bins alone, and leave the offsets to the move, which reads and
/// writes them anyway.
struct Landing {
  Real3 dt_over_dx;
  Slot waiting = 0;     ///< the slots below this have old offsets, unless they are marked
  int marked_axis = 0;  ///< a negative offset along it marks a particle whose offsets are new

  template <class X, class V>
  SEMIPIC_HD Vec3<X> unwrapped(const Vec3<X>& s, const Vec3<V>& v) const {
    return vec_cast<X>(Mover<V>{vec_cast<V>(dt_over_dx)}.landing(vec_cast<V>(s), v));
  }

  /// The offsets that belong to a slot's key.
  template <class X, class V>
  SEMIPIC_HD Vec3<X> of(Slot slot, const Vec3<X>& s, const Vec3<V>& v) const {
    if (slot >= waiting || std::signbit(marked_axis == 0 ? s.x : marked_axis == 1 ? s.y : s.z))
      return {std::fabs(s.x), std::fabs(s.y), std::fabs(s.z)};
    const Vec3<X> moved = unwrapped(s, v);
    return {offset_in_cell(moved.x), offset_in_cell(moved.y), offset_in_cell(moved.z)};
  }
};

/// What a sort's push has left to be done to a list.
struct PendingMoves {
  Landing landing;
  std::uint32_t* moving = nullptr;  ///< a bit for each slot whose key has changed
};

/// Slot j of the store, key included, is to be filled from the old slot `source[j]`.
struct Moves {
  const Slot* source = nullptr;  ///< null if the sort has made the moves itself
  std::ptrdiff_t shift = 0;      ///< old slot i is now slot i + shift
  Slot old_size = 0;             ///< the old slots; those with the key `no_bin` are no source
  Slot wave = no_bin;            ///< a multiple of `wave_unit`, unless one wave takes all
  Landing landing;
  Slot movers = 0;  ///< how many particles have changed their bin
  /// This many slots at the front of a wave may be filled while the wave before it is still being read.
  Slot head_start = 0;

  template <class X, class V>
  SEMIPIC_HD Columns<X, V> old(const Columns<X, V>& c) const {
    return {c.x + shift,  c.y + shift,  c.z + shift,      c.vx + shift,
            c.vy + shift, c.vz + shift, c.charge + shift, c.id + shift};
  }

  /// Calls `fill(first, end)` for each wave of slots. One must be filled before the next is begun,
  /// apart from `head_start`.
  template <class Fill>
  void for_each_wave(const Particles& particles, const Fill& fill) const {
    const std::size_t waves = (std::size_t{particles.binned} + wave - 1) / wave;
    for (std::size_t turn = 0; turn < waves; ++turn) {
      const std::size_t first = (shift < 0 ? waves - 1 - turn : turn) * wave;
      fill(static_cast<Slot>(first),
           static_cast<Slot>(std::min<std::size_t>(first + wave, particles.binned)));
    }
  }
};

}  // namespace semipic
