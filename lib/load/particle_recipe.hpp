// How one particle is made from its cell and its number there. The host and every device use this one
// function of the case, so the result does not depend on who makes it.
#pragma once

#include <cstdint>

#include "lib/data/random.hpp"
#include "lib/load/lattice.hpp"
#include "lib/particles/velocity_draw.hpp"
#include "lib/physics/mover.hpp"

namespace semipic {

/// A species' profiles at one point.
struct LocalPlasma {
  static constexpr int density = 0;
  static constexpr int thermal_speed = 1;
  static constexpr int drift = 4;
  /// The entries before this one come from formulas. See Flow.
  static constexpr int flow = 7;
  static constexpr int size = 10;
  /// The programs of RoughCells are those of the entries before `flow`, and then the three of `velocity`.
  static constexpr int programs = flow + 3;

  double values[size];

  SEMIPIC_HD Real3 vector(int first) const { return {values[first], values[first + 1], values[first + 2]}; }
};

/// From x(0), as a mesh cell and an offset in it, to x(1/2) in a particle cell.
struct FirstHalfStep {
  ParticleBox box;
  Real3 cells_per_speed;  ///< dt / (2 dx)

  SEMIPIC_HD void apply(ParticleRecord& p) const {
    const double shift = cell_shift(box.shape);
    const Real3 v = box.law.velocity(p.velocity);
    p.offset = {fma(cells_per_speed.x, v.x, p.offset.x + shift),
                fma(cells_per_speed.y, v.y, p.offset.y + shift),
                fma(cells_per_speed.z, v.z, p.offset.z + shift)};
    box.keep_inside(p);
  }
};

struct ParticleRecipe {
  FirstHalfStep half_step;
  int species = 0;
  int per_cell = 0;
  std::uint64_t first_id = 0;
  double charge_per_density = 0;

  RandomStream positions;  ///< of the species that makes them
  int per_site = 0;        ///< particles on each site of `lattice`; 0 for random positions
  Lattice lattice;

  RandomStream velocities;
  bool warm = false;
  const Real3* quiet = nullptr;  ///< by set and number in the cell; null for random velocities
  int quiet_sets = 0;
  int* too_fast = nullptr;  ///< set to 1 if a relativistic drift is not below c
  double kappa = 0;

  /// Among all that the species could have in the whole box.
  SEMIPIC_HD std::uint64_t number_of(Int3 cell, int in_cell) const {
    const Int3 cells = half_step.box.cells;
    const std::int64_t cell_number = (std::int64_t{cell.z} * cells.y + cell.y) * cells.x + cell.x;
    return static_cast<std::uint64_t>(cell_number * per_cell + in_cell);
  }

  /// At t = 0, in the mesh cell.
  SEMIPIC_HD Real3 offset_of(Int3 cell, int in_cell) const {
    if (per_site > 0) return lattice.offset(in_cell / per_site);
    return positions.uniform(number_of(cell, in_cell), Draw::position);
  }

  /// One set in every cell would be a few cold beams, whose sampling error no number of cells averages out.
  SEMIPIC_HD const Real3* quiet_set(Int3 cell) const {
    return quiet + static_cast<int>(velocities.uniform(number_of(cell, 0), Draw::quiet_set).x * quiet_sets) *
                       per_cell;
  }

  /// `added` is the value of the `velocity` formulas.
  SEMIPIC_HD ParticleRecord make(Int3 cell, int in_cell, const Real3& offset, const LocalPlasma& plasma,
                                 const Real3& added = {}) const {
    const std::uint64_t number = number_of(cell, in_cell);
    const Real3 drift = plasma.vector(LocalPlasma::drift) + plasma.vector(LocalPlasma::flow) + added;
    if (half_step.box.law.relativistic && !(dot(drift, drift) < 1)) *too_fast = 1;
    Real3 unit;
    if (warm) unit = quiet != nullptr ? quiet_set(cell)[in_cell] : velocities.normal(number, Draw::velocity);
    const Real3 velocity = VelocityDraw{velocities, half_step.box.law, kappa}(
        drift, plasma.vector(LocalPlasma::thermal_speed), unit, number,
        quiet != nullptr ? number - in_cell % 2 : number);
    const double charge = charge_per_density * plasma.values[LocalPlasma::density];
    ParticleRecord particle{cell, species, offset, velocity, charge, first_id + number};
    half_step.apply(particle);
    return particle;
  }
};

}  // namespace semipic
