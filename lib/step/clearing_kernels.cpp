#include "lib/exec/dispatch.hpp"
#include "lib/exec/for_each.hpp"
#include "lib/step/clearing.hpp"

namespace semipic {
namespace {

/// Threads that share a row.
constexpr std::size_t sharers = this_side == Side::gpu ? 32 : 1;

struct MarkRow {
  const Slot* count;
  std::size_t bins_per_row;
  int* occupied;
  SEMIPIC_HD void operator()(std::size_t thread) const {
    const std::size_t row = thread / sharers;
    Slot any = 0;
    for (std::size_t bin = thread % sharers; bin < bins_per_row; bin += sharers)
      any |= count[row * bins_per_row + bin];
    if (any != 0) occupied[row] = 1;
  }
};

template <class T>
struct ClearRow {
  FieldView<T> mass;
  std::uint32_t kinds;
  Layout layout;
  Int3 cells;
  Shape shape;
  const int* occupied;

  /// How many stored points at either end of an axis a halo sum may write to.
  SEMIPIC_HD int rim(int axis) const { return layout.ghost[axis] > 0 ? 2 * layout.ghost[axis] + 1 : 0; }

  SEMIPIC_HD bool in_rim(int axis, int stored) const {
    return stored < rim(axis) || stored >= layout.extent[axis] - rim(axis);
  }

  /// The cell whose support has a stored point as its node `node`. The point is in no rim.
  SEMIPIC_HD int cell_below(int axis, int stored, int node) const {
    return (stored - layout.ghost[axis] - first_node_of(shape) - node + 2 * cells[axis]) % cells[axis];
  }

  SEMIPIC_HD bool reached(int y, int z) const {
    if (in_rim(1, y) || in_rim(2, z)) return true;
    int any = 0;
    for (int k = 0; k < support_of(shape); ++k) {
      for (int j = 0; j < support_of(shape); ++j)
        any |= occupied[cell_below(2, z, k) * cells.y + cell_below(1, y, j)];
    }
    return any != 0;
  }

  SEMIPIC_HD void operator()(std::size_t thread) const {
    const auto row = static_cast<int>(thread / sharers);
    const int length = layout.extent.x * mass.width;
    const int ends = reached(row % layout.extent.y, row / layout.extent.y) ? length : rim(0) * mass.width;
    for (int plane = 0; plane < kinds_of(shape); ++plane) {
      if ((kinds >> plane & 1) == 0) continue;
      T* values = mass.block(plane, row * layout.extent.x);
      const auto clear = [&](int first, int end) {
        for (int i = first + static_cast<int>(thread % sharers); i < end; i += sharers) values[i] = 0;
      };
      if (2 * ends >= length) {
        clear(0, length);
      } else {
        clear(0, ends);
        clear(length - ends, length);
      }
    }
  }
};

struct Kernels final : detail::ClearingKernels {
  void mark_rows(const Particles& particles, int* occupied) const override {
    const BinGrid& grid = particles.grid();
    for_each(
        particles.exec(), sharers * grid.cells.y * grid.cells.z,
        MarkRow{particles.count.data(), static_cast<std::size_t>(grid.cells.x) * grid.species, occupied});
  }

  void clear_rows(Executor& exec, Field& mass, Shape shape, std::uint32_t kinds,
                  const int* occupied) const override {
    const Layout& layout = mass.layout();
    with_scalar(mass.scalar(), [&]<class T>(T) {
      for_each(exec, sharers * layout.extent.y * layout.extent.z,
               ClearRow<T>{mass.view<T>(), kinds, layout, layout.particle_cells(shape), shape, occupied});
    });
  }
};

}  // namespace

SEMIPIC_EXPORT_KERNELS(detail::ClearingKernels, Kernels)

}  // namespace semipic
