// How much room a bin is given. Counts in a uniform plasma fluctuate like a Poisson variable, by sqrt(count).
#pragma once

#include <cmath>

#include "lib/data/particle_views.hpp"

namespace semipic {

/// Bins start on multiples of this many slots, a whole memory sector even in FP32.
inline constexpr Slot bin_alignment = 8;

SEMIPIC_HD double aligned_room(double slots) { return ceil(slots / bin_alignment) * bin_alignment; }

/// About one bin in 2000 of a uniform plasma exceeds this at a time.
SEMIPIC_HD double room_for_mean(double mean) { return aligned_room(mean + 3.25 * sqrt(mean)); }

/// For a bin that has overflowed, and so may go on growing.
SEMIPIC_HD double room_after_overflow(double count) { return room_for_mean(1.125 * count); }

/// One count says little about a bin's mean, so the mean of its neighbourhood sets the room unless the bin
/// stands out from it.
SEMIPIC_HD double room_in_neighbourhood(double count, double neighbourhood_mean) {
  return fmax(room_for_mean(neighbourhood_mean), aligned_room(count + 1.5 * sqrt(count)));
}

}  // namespace semipic
