// The systems are factored without pivoting, which their positive definite Hermitian part allows.
#include "lib/exec/for_each.hpp"
#include "lib/maxwell/open_terms.hpp"
#include "strategies/preconditioner/lines.hpp"

namespace semipic {
namespace {

using namespace detail;
using Number = Complex<float>;

struct ModePair {
  int first, second;
};

SEMIPIC_HD ModePair modes_of(const LineSystems& systems, int pair) {
  const int count = systems.spectrum.waves[systems.across.x].modes;
  return {pair % count, pair / count};
}

/// Writes the three rows of one node of one line. The matrices start as zeros.
struct Assemble {
  LineSystems systems;

  /// Zero in every component where there is no unknown.
  SEMIPIC_HD Image image(int point) const {
    if ((point < 0 && systems.cut_low) || (point >= systems.ends.nodes && systems.cut_high)) return {0, 0, 7};
    return systems.ends.image(point);
  }

  SEMIPIC_HD void add(int line, int node, int i, int other, int j, Number value) const {
    const int row = 3 * systems.place(node) + i, column = 3 * systems.place(other) + j;
    float* entry = systems.column(line, column) + row - column;
    entry[0] += value.re;
    entry[systems.width()] += value.im;
  }

  /// As in assembly.cpp, with the stencils across the line replaced by what they do to the wave.
  SEMIPIC_HD void add_curls(int line, int node, const Image& own) const {
    const ModePair modes = modes_of(systems, line / systems.kinds);
    for (int step = -1; step <= 1; ++step) {
      Vec3<float> sum, second;
      Vec3<Number> first;
      SEMIPIC_UNROLL
      for (int axis = 0; axis < 3; ++axis) {
        const int mode = axis == systems.across.x ? modes.first : axis == systems.across.y ? modes.second : 0;
        const float s = systems.spectrum.column(axis, Spectrum::sine)[mode];
        const float c = systems.spectrum.column(axis, Spectrum::cosine)[mode];
        const float k = systems.curl[axis];
        const bool along = axis == systems.axis;
        sum[axis] = along ? 2.0F - step * step : 4 * c * c;
        second[axis] = k * k * (along ? 2.0F - 3 * step * step : 4 * s * s);
        first[axis] = along
                          ? Number{k, 0}
                          : Number{0, systems.spectrum.direction(line % systems.kinds, axis) * 4 * k * s * c};
      }
      const Image other = image(node + step);
      SEMIPIC_UNROLL
      for (int entry = 0; entry < block_entries; ++entry) {
        const int i = entry / 3, j = entry % 3, a = (i + 1) % 3, b = (i + 2) % 3;
        const float sign = own.sign<float>(i) * other.sign<float>(j);
        if (sign == 0) continue;
        const bool differenced = i == systems.axis || j == systems.axis;
        const float along =
            differenced
                ? static_cast<float>(OpenView::difference(systems.open_at(node), 0, step, i == systems.axis))
                : 1;
        add(line, node, i, other.node, j,
            i == j ? Number{sign * sum[i] * (second[a] * sum[b] + second[b] * sum[a]), 0}
                   : Number{sign * along * sum[(3 - i - j) % 3], 0} * first[i] * first[j]);
      }
    }
  }

  /// S M S, through the nodes that M's rows and columns belong to.
  SEMIPIC_HD void add_plasma(int line, int node, const Image& own) const {
    const Spectrum& spectrum = systems.spectrum;
    const ModePair modes = modes_of(systems, line / systems.kinds);
    const float shape = spectrum.column(systems.across.x, Spectrum::shape)[modes.first] *
                        spectrum.column(systems.across.y, Spectrum::shape)[modes.second];
    const int far = systems.filter_reach;
    const float* filter = systems.filter + line / systems.kinds * (far + 1);
    const int planes = systems.ends.nodes + systems.reach;
    for (int a = -far; a <= far; ++a) {
      const Image row = image(node + a);
      for (int d = -systems.reach; d <= systems.reach && row.pinned != 7; ++d) {
        const Image column = image(row.node + d);
        const float* means = systems.profile + (d < 0 ? -d : d) * block_entries * planes + systems.reach +
                             row.node + (d < 0 ? d : 0);
        float block[block_entries];
        SEMIPIC_UNROLL
        for (int entry = 0; entry < block_entries; ++entry) {
          const float sign =
              own.sign<float>(entry / 3) * row.sign<float>(entry / 3) * column.sign<float>(entry % 3);
          block[entry] = (spectrum.coupled >> entry & 1) != 0
                             ? sign * shape * filter[a < 0 ? -a : a] * means[entry * planes]
                             : 0;
        }
        for (int b = -far; b <= far && column.pinned != 7; ++b) {
          const Image other = image(column.node + b);
          if (other.pinned == 7) continue;
          const int first_row = 3 * systems.place(node), first_column = 3 * systems.place(other.node);
          SEMIPIC_UNROLL
          for (int j = 0; j < 3; ++j) {
            float* entries = systems.column(line, first_column + j) + first_row - first_column - j;
            const float weight = other.sign<float>(j) * filter[b < 0 ? -b : b];
            SEMIPIC_UNROLL
            for (int i = 0; i < 3; ++i) entries[i] += weight * block[3 * i + j];
          }
        }
      }
    }
  }

  SEMIPIC_HD void operator()(Int3 point) const {
    const int node = point.x, line = point.y;
    const Image own = image(node);
    for (int i = 0; i < 3; ++i) {
      const bool leaves = i != systems.axis && systems.open_at(node) != 0;
      add(line, node, i, node, i, {systems.diagonal[node] + (leaves ? systems.leaving : 0), 0});
    }
    add_curls(line, node, own);
    add_plasma(line, node, own);
  }
};

// A team works on one line: a warp on a GPU, and on the CPU a thread with its vector lanes.
#ifdef SEMIPIC_COMPILING_FOR_GPU
template <class Body>
SEMIPIC_DEVICE void share(int count, const Body& body) {
  for (int i = warp::lane(); i < count; i += warp::size) body(i);
}
SEMIPIC_DEVICE void meet() { warp::sync(); }

constexpr int team_threads = 64;

template <class Body>
__global__ void __launch_bounds__(team_threads) run_teams(int count, Body body) {
  const int line = static_cast<int>(blockIdx.x) * (team_threads / warp::size) + warp::index_in_block();
  if (line < count) body(line);
}

template <class Body>
void for_each_line(Executor& exec, int count, const Body& body) {
  gpu::launch(exec, run_teams<Body>, gpu::blocks_for(count, team_threads / warp::size), team_threads, count,
              body);
}
#define SEMIPIC_TEAM SEMIPIC_DEVICE
#else
template <class Body>
SEMIPIC_HD void share(int count, const Body& body) {
#pragma omp simd
  for (int i = 0; i < count; ++i) body(i);
}
SEMIPIC_HD void meet() {}

template <class Body>
void for_each_line(Executor& /*exec*/, int count, const Body& body) {
#pragma omp parallel for schedule(static) if (count > 1)
  for (int line = 0; line < count; ++line) body(line);
}
#define SEMIPIC_TEAM SEMIPIC_HD
#endif

/// to -= factor times from, for `count` numbers whose imaginary parts lie `..._gap` further on.
SEMIPIC_TEAM void subtract(float* __restrict__ to, int to_gap, Number factor, const float* __restrict__ from,
                           int from_gap, int count) {
  share(count, [=](int i) {
    const Number change = factor * Number{from[i], from[i + from_gap]};
    to[i] -= change.re;
    to[i + to_gap] -= change.im;
  });
}

/// Each column takes what the earlier ones owe it. L has a unit diagonal, and U's columns are divided by
/// their pivot, so that a step of either substitution is one `subtract`.
struct Factor {
  LineSystems systems;

  SEMIPIC_TEAM void operator()(int line) const {
    const int band = systems.band, gap = systems.width();
    for (int j = 0; j < systems.unknowns(); ++j) {
      float* column = systems.column(line, j);
      for (int back = j < band ? j : band; back > 0; --back) {
        subtract(column - back + 1, gap, {column[-back], column[gap - back]},
                 systems.column(line, j - back) + 1, gap, band);
        meet();
      }
      const float square = column[0] * column[0] + column[gap] * column[gap];
      const Number inverse{column[0] / square, -column[gap] / square};
      meet();
      share(gap, [=](int i) {
        // What is this small would slow a CPU down once it became subnormal.
        constexpr float negligible = 1e-15F;
        const Number scaled =
            i == band ? inverse : inverse * Number{column[i - band], column[gap + i - band]};
        column[i - band] = fabsf(scaled.re) < negligible ? 0 : scaled.re;
        column[gap + i - band] = fabsf(scaled.im) < negligible ? 0 : scaled.im;
      });
      meet();
    }
  }
};

struct Substitute {
  LineSystems systems;
  const int* skip;

  SEMIPIC_TEAM void operator()(int line) const {
    if (skip != nullptr && *skip != 0) return;
    const int band = systems.band, gap = systems.vector_size();
    float* x = systems.vectors + static_cast<std::size_t>(line) * 2 * gap + band;
    for (int j = 0; j < systems.unknowns(); ++j) {
      subtract(x + j + 1, gap, {x[j], x[j + gap]}, systems.column(line, j) + 1, systems.width(), band);
      meet();
    }
    for (int j = systems.unknowns() - 1; j > 0; --j) {
      subtract(x + j - band, gap, {x[j], x[j + gap]}, systems.column(line, j) - band, systems.width(), band);
      meet();
    }
  }
};

/// Moves one node's coefficients of one pair of modes to the lines' vectors, or back. On the way back they
/// are divided by the pivots.
template <int periodic, bool back>
struct Exchange {
  LineSystems systems;
  float* values;
  const int* skip;

  SEMIPIC_HD void operator()(Int3 point) const {
    if (skip != nullptr && *skip != 0) return;
    const Spectrum& spectrum = systems.spectrum;
    const ModePair modes = modes_of(systems, point.y);
    float* own = values + point.x * spectrum.stride[systems.axis] +
                 modes.first * spectrum.stride[systems.across.x] +
                 modes.second * spectrum.stride[systems.across.y];
    const int gap = systems.vector_size();
    SEMIPIC_UNROLL
    for (int c = 0; c < 3; ++c) {
      Amplitudes<periodic, float> e;
      if constexpr (!back) e.read(spectrum, c, [&](int at) { return own[at]; });
      SEMIPIC_UNROLL
      for (int kind = 0; kind < e.kinds; ++kind) {
        const int line = point.y * e.kinds + kind, j = 3 * systems.place(point.x) + c;
        float* x = systems.vectors + static_cast<std::size_t>(line) * 2 * gap + systems.band + j;
        if constexpr (back) {
          const float* pivot = systems.column(line, j);
          e.kind[kind] = Number{pivot[0], pivot[systems.width()]} * Number{x[0], x[gap]};
        } else {
          x[0] = e.kind[kind].re;
          x[gap] = e.kind[kind].im;
        }
      }
      if constexpr (back) e.write(spectrum, c, [&](int at, float value) { own[at] = value; });
    }
  }
};

struct Kernels final : LineKernels {
  void factor(Executor& exec, const LineSystems& systems) const override {
    for_each(exec, Int3{systems.ends.nodes, systems.lines, 1}, Assemble{systems});
    for_each_line(exec, systems.lines, Factor{systems});
  }
  void solve(Executor& exec, const LineSystems& systems, float* values, const int* skip) const override {
    const Int3 box{systems.ends.nodes, systems.lines / systems.kinds, 1};
    with_periodic_count<2>(systems.spectrum, [&](auto periodic) {
      for_each(exec, box, Exchange<decltype(periodic)::value, false>{systems, values, skip});
      for_each_line(exec, systems.lines, Substitute{systems, skip});
      for_each(exec, box, Exchange<decltype(periodic)::value, true>{systems, values, skip});
    });
  }
};

}  // namespace

SEMIPIC_EXPORT_KERNELS(detail::LineKernels, Kernels)

}  // namespace semipic
