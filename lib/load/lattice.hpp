// Regular positions within a cell, and the low-noise velocities of a quiet start.
#pragma once

#include <cstdint>
#include <vector>

#include "lib/core/grid.hpp"

namespace semipic {

/// Along each axis, site i takes place (i / stride * multiplier) mod count.
struct Lattice {
  Int3 count{1, 1, 1};
  Int3 stride{1, 1, 1};
  Int3 multiplier{1, 1, 1};

  SEMIPIC_HD Real3 offset(int site) const {
    return {along(site / stride.x, multiplier.x, count.x), along(site / stride.y, multiplier.y, count.y),
            along(site / stride.z, multiplier.z, count.z)};
  }

 private:
  SEMIPIC_HD static double along(std::int64_t step, int multiplier, int count) {
    return (static_cast<double>(step * multiplier % count) + 0.5) / count;
  }
};

/// Spreads the sites along the axes that the grid resolves: as a product such as 8 x 8 x 4 if the count
/// factors evenly enough, and otherwise as a rank-1 lattice, whose sites differ in every coordinate.
Lattice make_lattice(const Grid& grid, int sites);

/// Velocities for the `count` particles of a cell, with mean 0 and variance 1 in each component. Particles
/// 2i and 2i + 1 are the twins (vx, vy, vz) and (vx, -vy, -vz) on site i. `shift` lies in [0, 1).
std::vector<Real3> quiet_velocities(int count, const Lattice& lattice, const Real3& shift);

}  // namespace semipic
