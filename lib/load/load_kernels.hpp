// Makes particles where they will live.
#pragma once

#include "lib/core/formula_program.hpp"
#include "lib/exec/kernels.hpp"
#include "lib/load/particle_recipe.hpp"
#include "lib/load/profile_view.hpp"

namespace semipic {

/// A species' profiles in a box of cells.
struct PlasmaView {
  Int3 first;  ///< the box's first cell
  ProfileView profiles[LocalPlasma::size];

  /// `cell` counts from `first`.
  SEMIPIC_HD LocalPlasma operator()(Int3 cell, const Real3& offset) const {
    LocalPlasma plasma{};
    SEMIPIC_UNROLL
    for (int entry = 0; entry < LocalPlasma::size; ++entry)
      plasma.values[entry] = profiles[entry](cell, offset);
    return plasma;
  }
};

/// A value that a species' formula must not have.
struct BadValue {
  std::uint32_t count = 0;  ///< of those found; the rest is of one of them
  int entry = 0;
  double value = 0;
  Real3 position;
};

/// Cells in which some of a species' formulas are evaluated at every particle. The arrays are the device's.
struct RoughCells {
  const Int3* cells;
  const std::uint32_t* entries;  ///< by cell: a bit for each of LocalPlasma::programs that is run
  std::size_t count;
  Real3 spacing;
  const formula::Instruction* code;
  int starts[LocalPlasma::programs + 1];
  double* stacks;
  std::size_t stack_count;  ///< each as deep as any program needs
  int depth;
  BadValue* bad;
};

struct LoadKernels : KernelTable {
  /// Writes `recipe.per_cell` records for each of `cells`, which count from `plasma.first`.
  virtual void fill_cells(Executor& exec, const ParticleRecipe& recipe, const PlasmaView& plasma,
                          const Int3* cells, std::size_t cell_count, ParticleRecord* records) const = 0;
  /// Writes 1 for each particle that the cells could have, or 0 if it would have no charge.
  virtual void find_charged(Executor& exec, const ParticleRecipe& recipe, const PlasmaView& plasma,
                            const RoughCells& rough, std::uint32_t* charged) const = 0;
  /// Writes the records of those with a charge. `places` is the scan of `charged`, and has one more entry.
  virtual void fill_rough_cells(Executor& exec, const ParticleRecipe& recipe, const PlasmaView& plasma,
                                const RoughCells& rough, const std::uint32_t* places,
                                ParticleRecord* records) const = 0;
};

}  // namespace semipic
