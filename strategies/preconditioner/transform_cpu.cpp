// A pass of a transform on the CPU. Twelve registers hold a block of rows for several values of i.
#include <cstring>

#include "lib/exec/for_each.hpp"
#include "strategies/frames/cpu/instruction_set.hpp"
#include "strategies/preconditioner/transform.hpp"

namespace semipic {
namespace {

using detail::TransformPass;

constexpr int block_rows = TransformPass::block_rows;
/// A thread copies a panel of this many values of i, whose columns would otherwise share a few cache sets.
constexpr int panel_width = 48;

template <class Isa>
struct PanelProduct {
  static constexpr int lanes = 2 * Isa::lanes, parts = block_rows / lanes;
  static constexpr int width = 12 / parts;
  using Floats = cpu::Pack<float, lanes>;

  /// `panel` is [column][i].
  SEMIPIC_HD static void add_columns(const float* values, const float* panel, int count,
                                     Floats (&sums)[width][parts]) {
    for (int column = 0; column < count; ++column, values += block_rows, panel += panel_width) {
      SEMIPIC_UNROLL
      for (int i = 0; i < width; ++i) {
        Floats factor;
        Isa::fill(factor, panel[i]);
        SEMIPIC_UNROLL
        for (int part = 0; part < parts; ++part)
          sums[i][part] += factor * cpu::load<lanes>(values + part * lanes);
      }
    }
  }

  SEMIPIC_HD static void map(const TransformPass& pass, const float* matrix, const float* panel, int count,
                             float* out) {
    for (int block = 0; block < pass.blocks; ++block) {
      const float* values = matrix + static_cast<std::size_t>(block) * pass.padded_depth() * block_rows;
      const int first = pass.first[block];
      const int before_end = std::min(pass.depth, pass.columns - first);
      const int rows = std::min(block_rows, pass.rows - block * block_rows);
      for (int start = 0; start < count; start += width) {
        Floats sums[width][parts] = {};
        add_columns(values, panel + first * panel_width + start, before_end, sums);
        add_columns(values + before_end * block_rows, panel + start, pass.depth - before_end, sums);
        float* to = out + static_cast<std::size_t>(start) * pass.rows + block * block_rows;
        SEMIPIC_UNROLL
        for (int i = 0; i < width; ++i, to += pass.rows) {
          if (start + i >= count) break;
          float last[block_rows];
          SEMIPIC_UNROLL
          for (int part = 0; part < parts; ++part)
            cpu::store((rows == block_rows ? to : last) + part * lanes, sums[i][part]);
          if (rows < block_rows) std::memcpy(to, last, rows * sizeof(float));
        }
      }
    }
  }
};

void map_panel(cpu::Simd simd, const TransformPass& pass, const float* matrix, const float* panel, int count,
               float* out) {
  cpu::with_simd(simd, [&]<class Isa>(Isa) {
    Isa::run([&] { PanelProduct<Isa>::map(pass, matrix, panel, count, out); });
  });
}

struct Kernels final : detail::TransformKernels {
  int place_in_block(int column, int row) const override { return column * block_rows + row; }

  void run(Executor& /*exec*/, const TransformPass& pass, const float* in, float* out,
           const int* /*skip*/) const override {
    static const cpu::Simd simd = cpu::chosen_simd();
    const int panels = (pass.others + panel_width - 1) / panel_width;
    const bool parallel = static_cast<std::size_t>(pass.others) * pass.rows >= least_parallel_work;
#pragma omp parallel if (parallel)
    {
      std::vector<float> panel(static_cast<std::size_t>(pass.columns) * panel_width);
#pragma omp for collapse(2) schedule(static)
      for (int plane = 0; plane < pass.planes; ++plane) {
        for (int number = 0; number < panels; ++number) {
          const std::size_t start = static_cast<std::size_t>(number) * panel_width;
          const std::size_t others = pass.others;
          const int count = static_cast<int>(std::min<std::size_t>(panel_width, others - start));
          const float* from = in + plane * others * pass.columns + start;
          for (int column = 0; column < pass.columns; ++column, from += others) {
            float* to = &panel[static_cast<std::size_t>(column) * panel_width];
            count == panel_width ? std::memcpy(to, from, panel_width * sizeof(float))
                                 : std::memcpy(to, from, count * sizeof(float));
          }
          map_panel(simd, pass, pass.values + plane * pass.component_stride, panel.data(), count,
                    out + (plane * others + start) * pass.rows);
        }
      }
    }
  }
};

}  // namespace

SEMIPIC_EXPORT_KERNELS(detail::TransformKernels, Kernels)

}  // namespace semipic
