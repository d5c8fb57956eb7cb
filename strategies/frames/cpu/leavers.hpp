// Where the push of one tile notes the particles that leave their cells.
#pragma once

#include <cstdint>
#include <vector>

#include "lib/data/particle_views.hpp"

namespace semipic::cpu {

/// A bit for each leaver in a run of a bin's slots.
using RunMask = std::uint64_t;
inline constexpr Slot run_length = 64;

/// Threads fill those of neighbouring tiles at once, so each has a cache line to itself.
struct alignas(64) Leavers {
  std::vector<ParticleRecord> records;
  std::vector<RunMask> masks;  ///< of the cell being pushed, bin after bin
};

}  // namespace semipic::cpu
