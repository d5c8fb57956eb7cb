// Makes particles where they will live, in the cells whose profiles can be interpolated.
#pragma once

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

struct LoadKernels : KernelTable {
  /// Writes `recipe.per_cell` records for each of `cells`, which count from `plasma.first`.
  virtual void fill_cells(Executor& exec, const ParticleRecipe& recipe, const PlasmaView& plasma,
                          const Int3* cells, std::size_t cell_count, ParticleRecord* records) const = 0;
};

}  // namespace semipic
