// One particle, independent of rank, backend and precision: what is loaded, migrated, saved and compared.
#pragma once

#include <cstdint>

#include "lib/core/problem.hpp"

namespace semipic {

/// A particle's cell is the region in which its support does not change: the mesh cell for CIC, and for TSC
/// the box centred on the nearest node. Along an axis, position = (cell + offset - cell_shift) * spacing.
/// A periodic TSC position can therefore lie up to half a cell below 0, and walls cut the end cells in half.
SEMIPIC_HD constexpr double cell_shift(Shape shape) { return shape == Shape::cic ? 0.0 : 0.5; }

/// Particle cells along each axis of the whole box.
inline Int3 particle_cells(const Grid& grid, Shape shape) {
  return shape == Shape::cic ? grid.cells : grid.nodes();
}

struct alignas(16) ParticleRecord {
  Int3 cell;  ///< global
  std::int32_t species = 0;
  Real3 offset;       ///< in [0, 1)
  Real3 velocity;     ///< gamma v in a relativistic run
  double charge = 0;  ///< signed macro-charge
  std::uint64_t id = 0;
};

}  // namespace semipic
