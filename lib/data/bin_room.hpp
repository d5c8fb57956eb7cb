// How much room a bin is given. Counts in a uniform plasma fluctuate like a Poisson variable, by sqrt(count).
#pragma once

#include <cmath>

#include "lib/core/choice.hpp"
#include "lib/data/particle_views.hpp"

namespace semipic {

/// Rooms are whole memory sectors, even in FP32. Large ones are whole cache lines, so that a GPU sweeps them
/// without a split chunk; they may round down by a sector, which is less than their slack.
SEMIPIC_HD double aligned_room(double slots) {
  constexpr double sector = 8;
  constexpr double line = 32;
  return slots < 8 * line ? ceil(slots / sector) * sector : ceil((slots - sector) / line) * line;
}

/// About one bin in a thousand of a uniform plasma exceeds this at a time.
SEMIPIC_HD double room_for_mean(double mean) { return aligned_room(mean + 3.25 * sqrt(mean)); }

/// For a bin that has overflowed, and so may go on growing.
SEMIPIC_HD double room_after_overflow(double count) { return room_for_mean(1.125 * count); }

/// One count says little about a bin's mean, so the mean of its neighbourhood sets the room unless the bin
/// stands out from it.
SEMIPIC_HD double room_in_neighbourhood(double count, double neighbourhood_mean) {
  return fmax(room_for_mean(neighbourhood_mean), aligned_room(count + 1.5 * sqrt(count)));
}

/// In a repeatable run on a GPU, every room is a multiple of this. A particle's lane in a warp, and so the
/// order of the sums, then does not depend on where its bin lies, which a resumed run could not repeat.
constexpr Slot repeatable_room_unit(Backend backend) { return backend == Backend::hip ? 64 : 32; }

/// A room in whole units, unless `unit` is 0. It may lose a sector, but still holds `count`.
SEMIPIC_HD double room_in_units(double room, double count, Slot unit) {
  constexpr double sector = 8;
  return unit == 0 ? room : ceil(fmax(room - sector, count) / unit) * unit;
}

}  // namespace semipic
