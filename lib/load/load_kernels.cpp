// One thread makes one particle.
#include "lib/load/load_kernels.hpp"

#include "lib/exec/for_each.hpp"

namespace semipic {
namespace {

struct FillCells {
  ParticleRecipe recipe;
  PlasmaView plasma;
  const Int3* cells;
  ParticleRecord* records;

  SEMIPIC_HD void operator()(std::size_t i) const {
    const Int3 local = cells[i / recipe.per_cell];
    const auto in_cell = static_cast<int>(i % recipe.per_cell);
    const Int3 cell = plasma.first + local;
    const Real3 offset = recipe.offset_of(cell, in_cell);
    records[i] = recipe.make(cell, in_cell, offset, plasma(local, offset));
  }
};

struct Kernels final : LoadKernels {
  void fill_cells(Executor& exec, const ParticleRecipe& recipe, const PlasmaView& plasma, const Int3* cells,
                  std::size_t cell_count, ParticleRecord* records) const override {
    for_each(exec, cell_count * recipe.per_cell, FillCells{recipe, plasma, cells, records});
  }
};

}  // namespace

SEMIPIC_EXPORT_KERNELS(LoadKernels, Kernels)

}  // namespace semipic
