// The fate of a moved particle: its cell, across any number of cells, through periodic ends and off walls,
// or its removal.
#pragma once

#include <cmath>
#include <cstdint>

#include "lib/core/error.hpp"
#include "lib/core/particle_record.hpp"
#include "lib/physics/relativity.hpp"

namespace semipic {

/// An offset in [0, 1] as type T, kept below 1, where rounding could otherwise put it.
template <class T>
SEMIPIC_HD T stored_offset(double offset) {
  constexpr T below_one = sizeof(T) == sizeof(float) ? T(1 - 0x1p-24) : T(1 - 0x1p-53);
  const T rounded = static_cast<T>(offset);
  return rounded < T(1) ? rounded : below_one;
}

enum class Fate { stay, move, remove };

/// A removed particle still goes to the outbox, where its energy is booked, but it has no cell. Its
/// offset along x then counts from the first one.
inline constexpr int no_cell = -1;
SEMIPIC_HD bool is_removed(const ParticleRecord& p) { return p.cell.x == no_cell; }
SEMIPIC_HD void mark_removed(ParticleRecord& p) {
  p.offset.x += p.cell.x;
  p.cell.x = no_cell;
}

/// The whole box, as particles see it.
struct ParticleBox {
  static constexpr int most_exiting_species = 64;

  Int3 cells;  ///< of the mesh
  Vec3<bool> periodic;
  Shape shape = Shape::cic;
  unsigned exits = 0;                 ///< as Problem::exits_of gives them
  std::uint64_t exiting_species = 0;  ///< a bit for each species that the exits remove
  unsigned open = 0;                  ///< those of the exits that remove every species
  Kinematics law = {};

  /// Takes any offset and brings it into [0, 1) in a cell of the box, reversing the velocity at each wall,
  /// unless the particle has crossed one of its exits.
  SEMIPIC_HD Fate relocate(ParticleRecord& p) const {
    if (const unsigned faces = exits == 0 ? 0 : exits_of(p.species); faces != 0 && has_passed(faces, p)) {
      mark_removed(p);
      return Fate::remove;
    }
    return fold(p);
  }

  /// For a position that is only worked out for another time: no particle is removed, and an open face
  /// mirrors the position but not the velocity.
  SEMIPIC_HD void keep_inside(ParticleRecord& p) const {
    const ParticleRecord before = p;
    fold(p);
    SEMIPIC_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      if (open != 0 && has_passed(open & 3U << 2 * axis, before)) p.velocity[axis] = before.velocity[axis];
    }
  }

  /// Whether the way to its offset, which may be of any size, leads through one of `faces`.
  SEMIPIC_HD bool has_passed(unsigned faces, const ParticleRecord& p) const {
    bool left = false;
    SEMIPIC_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      // In offsets, which keep their last bits. A fast particle may bounce off one face and reach the other.
      const double s = p.offset[axis];
      const double low = cell_shift(shape) - p.cell[axis];
      const double high = low + cells[axis];
      left |= (faces >> 2 * axis & 1) != 0 && (s < low || s >= high + cells[axis]);
      left |= (faces >> 2 * axis & 2) != 0 && (s >= high || s < low - cells[axis]);
    }
    return left;
  }

 private:
  SEMIPIC_HD unsigned exits_of(int species) const {
    return species < most_exiting_species && (exiting_species >> species & 1) != 0 ? exits : open;
  }

  SEMIPIC_HD Fate fold(ParticleRecord& p) const {
    const Int3 before = p.cell;
    relocate_along(cells.x, periodic.x, p.cell.x, p.offset.x, p.velocity.x);
    relocate_along(cells.y, periodic.y, p.cell.y, p.offset.y, p.velocity.y);
    relocate_along(cells.z, periodic.z, p.cell.z, p.offset.z, p.velocity.z);
    return p.cell == before ? Fate::stay : Fate::move;
  }

  SEMIPIC_HD void relocate_along(int n, bool wraps, int& cell, double& offset, double& velocity) const {
    constexpr double longest_jump = 1e9;
    if (!(fabs(offset) < longest_jump)) {
      // Keep the particle addressable, and let the NaN in its energy stop the run.
      offset = 0.5;
      velocity = NAN;
      return;
    }
    const double whole = floor(offset);
    offset -= whole;
    cell += static_cast<int>(whole);
    // Between walls, the box and its mirror image repeat with twice the length.
    const int period = wraps ? n : 2 * n;
    if (cell < 0 || cell >= period) {
      cell %= period;
      if (cell < 0) cell += period;
    }
    const bool cic = shape == Shape::cic;
    const bool in_image =
        cic ? cell >= n : cell > n || (cell == n && offset > 0.5) || (cell == 0 && offset < 0.5);
    if (!wraps && in_image) {
      cell = cic ? period - 1 - cell : cell == 0 ? 0 : period - cell;
      offset = 1 - offset;
      velocity = -velocity;
    }
    offset = stored_offset<double>(offset);
  }
};

/// A box that removes no particle.
inline ParticleBox particle_box(const Grid& grid, Shape shape) {
  return {grid.cells, {grid.periodic(0), grid.periodic(1), grid.periodic(2)}, shape, 0, 0, grid.open_faces()};
}

/// With the exits of the problem's species. Throws Unsupported if it cannot hold them.
inline ParticleBox particle_box(const Problem& problem) {
  ParticleBox box = particle_box(problem.grid, problem.shape);
  box.exits = box.open;
  box.law = {problem.scheme.relativistic};
  for (std::size_t species = 0; species < problem.species.size(); ++species) {
    const unsigned exits = problem.exits_of(problem.species[species]);
    if (exits == box.open) continue;
    if (species >= ParticleBox::most_exiting_species) {
      throw Unsupported("only the first 64 species can be absorbed; list " + problem.species[species].name +
                        " earlier");
    }
    box.exits |= exits;
    box.exiting_species |= std::uint64_t{1} << species;
  }
  return box;
}

}  // namespace semipic
