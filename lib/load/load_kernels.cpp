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

/// With `places` it makes the particles, and without them it only finds which have a charge.
struct VisitRough {
  ParticleRecipe recipe;
  PlasmaView plasma;
  RoughCells rough;
  std::uint32_t* charged;
  const std::uint32_t* places;
  ParticleRecord* records;

  /// A thread has one stack. A GPU's threads take the particles in turn, and a CPU's in runs.
  SEMIPIC_HD void operator()(std::size_t thread) const {
    constexpr bool gpu = this_side == Side::gpu;
    const std::size_t size = rough.count * recipe.per_cell, threads = rough.stack_count;
    double* stack = rough.stacks + (gpu ? thread : thread * rough.depth);
    const std::size_t end = gpu ? size : size * (thread + 1) / threads;
    for (std::size_t i = gpu ? thread : size * thread / threads; i < end; i += gpu ? threads : 1)
      visit(i, stack, gpu ? threads : 1);
  }

  SEMIPIC_HD void visit(std::size_t i, double* stack, std::size_t stride) const {
    if (places != nullptr && places[i] == places[i + 1]) return;
    const std::size_t number = i / recipe.per_cell;
    const auto in_cell = static_cast<int>(i % recipe.per_cell);
    const Int3 local = rough.cells[number], cell = plasma.first + local;
    const std::uint32_t entries =
        rough.entries[number] & (places != nullptr ? ~0U : 1U << LocalPlasma::density);
    if (places == nullptr && entries == 0) {
      charged[i] = 1;
      return;
    }
    const Real3 offset = recipe.offset_of(cell, in_cell);
    const Real3 position{(cell.x + offset.x) * rough.spacing.x, (cell.y + offset.y) * rough.spacing.y,
                         (cell.z + offset.z) * rough.spacing.z};
    LocalPlasma here = plasma(local, offset);
    Real3 added;
    FormulaDraws draws;
    if (entries >> LocalPlasma::flow != 0) draws = {recipe.velocities, recipe.number_of(cell, in_cell)};
    for (int entry = 0; entries >> entry != 0; ++entry) {
      if ((entries >> entry & 1) == 0) continue;
      const int start = rough.starts[entry];
      const double value = formula::run(rough.code + start, rough.starts[entry + 1] - start, position, stack,
                                        stride, 0, draws.values);
      (entry < LocalPlasma::flow ? here.values[entry] : added[entry - LocalPlasma::flow]) = value;
      const bool bad = !std::isfinite(value) || (value < 0 && entry < LocalPlasma::drift);
      if (bad && atomic_add(&rough.bad->count, 1U) == 0) {
        rough.bad->entry = entry;
        rough.bad->value = value;
        rough.bad->position = position;
      }
    }
    if (places != nullptr) {
      records[places[i]] = recipe.make(cell, in_cell, offset, here, added);
    } else {
      charged[i] = recipe.charge_per_density * here.values[LocalPlasma::density] != 0 ? 1 : 0;
    }
  }
};

struct Kernels final : LoadKernels {
  void fill_cells(Executor& exec, const ParticleRecipe& recipe, const PlasmaView& plasma, const Int3* cells,
                  std::size_t cell_count, ParticleRecord* records) const override {
    for_each(exec, cell_count * recipe.per_cell, FillCells{recipe, plasma, cells, records});
  }
  void find_charged(Executor& exec, const ParticleRecipe& recipe, const PlasmaView& plasma,
                    const RoughCells& rough, std::uint32_t* charged) const override {
    for_each(exec, rough.stack_count, VisitRough{recipe, plasma, rough, charged, nullptr, nullptr});
  }
  void fill_rough_cells(Executor& exec, const ParticleRecipe& recipe, const PlasmaView& plasma,
                        const RoughCells& rough, const std::uint32_t* places,
                        ParticleRecord* records) const override {
    for_each(exec, rough.stack_count, VisitRough{recipe, plasma, rough, nullptr, places, records});
  }
};

}  // namespace

SEMIPIC_EXPORT_KERNELS(LoadKernels, Kernels)

}  // namespace semipic
