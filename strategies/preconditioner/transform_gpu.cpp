// A pass of a transform on a GPU: on NVIDIA's TF32 tensor cores, and elsewhere with plain arithmetic.
#include "lib/exec/dispatch.hpp"
#include "lib/exec/early_launch.hpp"
#include "lib/exec/for_each.hpp"
#include "strategies/frames/gpu/mma_tile.hpp"
#include "strategies/preconditioner/transform.hpp"

namespace semipic {
namespace {

using detail::TransformPass;

constexpr int block_rows = TransformPass::block_rows;
constexpr int depth_step = TransformPass::depth_step;

struct Job {
  TransformPass pass;
  const float* in;
  float* out;
  const int* skip;

  /// Beyond the depth the matrix holds zeros, so any column will do.
  SEMIPIC_HD std::size_t column_at(int column) const {
    if (column >= pass.columns) column -= pass.columns;
    return static_cast<std::size_t>(column < pass.columns ? column : 0) * pass.others;
  }
  SEMIPIC_HD const float* block_values(int plane, int block) const {
    return pass.values + plane * pass.component_stride +
           static_cast<std::size_t>(block) * pass.padded_depth() * block_rows;
  }
};

#ifndef SEMIPIC_WITH_TF32_TILES

/// A thread makes one block of rows for one value of i.
struct PlainProduct : Job {
  SEMIPIC_HD void operator()(Int3 point) const {
    if (skip != nullptr && *skip != 0) return;
    const std::size_t plane = static_cast<std::size_t>(point.z) * pass.others;
    const float* values = block_values(point.z, point.y);
    float sums[block_rows] = {};
    for (int k = 0; k < pass.depth; ++k) {
      const float value = in[plane * pass.columns + column_at(pass.first[point.y] + k) + point.x];
      SEMIPIC_UNROLL
      for (int row = 0; row < block_rows; ++row) sums[row] += value * values[k * block_rows + row];
    }
    SEMIPIC_UNROLL
    for (int row = point.y * block_rows, i = 0; i < block_rows; ++i) {
      if (row + i < pass.rows) out[(plane + point.x) * pass.rows + row + i] = sums[i];
    }
  }
};

int place_of(int column, int row) { return column * block_rows + row; }

void multiply(Executor& exec, const Job& job) {
  for_each(exec, Int3{job.pass.others, job.pass.blocks, job.pass.planes}, PlainProduct{job});
}

#else

// The instruction gives a lane two neighbouring rows of its result. Ours are four apart, so that a quad
// stores a run.
int place_of(int column, int row) {
  const int lane = (row % 4 * 2 + row % 8 / 4) * 4 + column % 4;
  return (column / depth_step * warp::size + lane) * 4 + row / 8 * 2 + column % depth_step / 4;
}

constexpr int threads = 128;

/// A lane's entries of one step in depth, for the two halves of a block.
struct alignas(16) Fragment {
  float value[4];
};

/// The same in FP16. Whole words, so that nothing touches them before they are used.
struct alignas(8) Halves {
  std::uint32_t pair[2];
};

/// What the tensor cores see of `value`, and the rest. Without `exact`, the first is rounded and the rest
/// dropped.
template <bool exact>
SEMIPIC_DEVICE void split(float value, float& high, float& low) {
  constexpr int dropped = 0x1fff;
  high = __int_as_float(exact ? __float_as_int(value) & ~dropped : __float_as_int(value) + dropped / 2);
  low = value - high;
}

/// A warp makes `blocks` blocks of rows for 16 `tiles` values of i, straight from the caches. With `exact`,
/// three TF32 products stand for each FP32 one.
template <int tiles, int blocks, bool exact>
__global__ void __launch_bounds__(threads) multiply_tiles(Job job, int groups, int stretches) {
  gpu::await_turn();
  const TransformPass& pass = job.pass;
  const int number = static_cast<int>(blockIdx.x) * (threads / warp::size) + warp::index_in_block();
  const int plane = number / (groups * stretches);
  if (plane >= pass.planes || (job.skip != nullptr && *job.skip != 0)) return;
  const int first_block = number % groups * blocks;
  const int first_i = number / groups % stretches * 16 * tiles + warp::lane() / 4;
  const int quad = warp::lane() % 4;

  const float* in[2 * tiles];
  SEMIPIC_UNROLL
  for (int half = 0; half < 2 * tiles; ++half)
    in[half] = job.in + static_cast<std::size_t>(plane) * pass.others * pass.columns +
               min(first_i + 8 * half, pass.others - 1);
  const Fragment* matrix[blocks];
  SEMIPIC_UNROLL
  for (int b = 0; b < blocks; ++b)
    matrix[b] =
        reinterpret_cast<const Fragment*>(job.block_values(plane, min(first_block + b, pass.blocks - 1))) +
        warp::lane();
  const int first = pass.first[first_block] + quad;

  float sums[tiles][2 * blocks][4] = {};
#pragma unroll 4
  for (int step = 0; step < pass.padded_depth() / depth_step; ++step) {
    const std::size_t columns[2] = {job.column_at(first + step * depth_step),
                                    job.column_at(first + step * depth_step + 4)};
    float a[tiles][4], a_low[tiles][4];
    SEMIPIC_UNROLL
    for (int n = 0; n < 4 * tiles; ++n)
      split<exact>(in[n / 4 * 2 + n % 2][columns[n % 4 / 2]], a[n / 4][n % 4], a_low[n / 4][n % 4]);
    SEMIPIC_UNROLL
    for (int b = 0; b < blocks; ++b) {
      const Fragment fragment = matrix[b][step * warp::size];
      float m[4], m_low[4];
      SEMIPIC_UNROLL
      for (int n = 0; n < 4; ++n) split<exact>(fragment.value[n], m[n], m_low[n]);
      SEMIPIC_UNROLL
      for (int n = 0; n < 2 * tiles; ++n) {
        const int tile = n / 2, half = n % 2;
        if constexpr (exact) {
          multiply_16x8x8(sums[tile][2 * b + half], a_low[tile], m[2 * half], m[2 * half + 1]);
          multiply_16x8x8(sums[tile][2 * b + half], a[tile], m_low[2 * half], m_low[2 * half + 1]);
        }
        multiply_16x8x8(sums[tile][2 * b + half], a[tile], m[2 * half], m[2 * half + 1]);
      }
    }
  }

  SEMIPIC_UNROLL
  for (int half = 0; half < 2 * tiles; ++half) {
    const int i = first_i + 8 * half;
    float* out = job.out + (static_cast<std::size_t>(plane) * pass.others + i) * pass.rows;
    SEMIPIC_UNROLL
    for (int n = 0; n < 4 * blocks; ++n) {
      const int row = first_block * block_rows + 4 * n + quad;
      if (i < pass.others && row < pass.rows) out[row] = sums[half / 2][n / 2][half % 2 * 2 + n % 2];
    }
  }
}

template <int tiles, int blocks>
void launch_tiles(Executor& exec, const Job& job) {
  const auto groups = static_cast<int>(gpu::blocks_for(job.pass.blocks, blocks));
  const auto stretches = static_cast<int>(gpu::blocks_for(job.pass.others, 16 * tiles));
  gpu::launch_early(
      exec, job.pass.exact ? multiply_tiles<tiles, blocks, true> : multiply_tiles<tiles, blocks, false>,
      gpu::blocks_for(static_cast<std::size_t>(groups) * stretches * job.pass.planes, threads / warp::size),
      threads, job, groups, stretches);
}

/// A large, dense pass. A block streams a panel of 64 values of i through shared memory, and each of its
/// warps makes `blocks` blocks of rows from it. The tensor cores cut the input to TF32, which mostly scales
/// it.
template <int blocks>
struct Panel {
  static constexpr int tiles = 4, width = 16 * tiles, pitch = width + 8;
  static constexpr int steps = 4, depth = steps * depth_step;  ///< of one stage
  static constexpr int stages = 4, most_warps = 8;
  static constexpr int room = stages * depth * pitch;

  const TransformPass& pass;
  float* shared;
  int warps;
  float sums[tiles][2 * blocks][4] = {};

  /// `in` is at the panel's first value, and `count` of them exist.
  SEMIPIC_DEVICE void request(const float* in, int count, int stage) const {
    const int end = min(depth, pass.padded_depth() - stage * depth);
    const int left = min(warp::lane(), count - 1), right = min(warp::lane() + warp::size, count - 1);
    float* to = shared + stage % stages * depth * pitch + warp::lane();
#pragma unroll 2
    for (int n = warp::index_in_block(); n < end; n += warps) {
      const float* from = in + min(stage * depth + n, pass.columns - 1) * pass.others;
      detail::ptx::cp_async(to + n * pitch, from + left);
      detail::ptx::cp_async(to + n * pitch + warp::size, from + right);
    }
    detail::ptx::cp_async_commit_group();
  }

  SEMIPIC_DEVICE void add_step(const float* columns, const Halves (&matrix)[blocks]) {
    struct alignas(8) Pair {
      float even, odd;
    };
    const auto* pairs = reinterpret_cast<const Pair*>(columns + warp::lane() % 4 * pitch) + warp::lane() / 4;
    SEMIPIC_UNROLL
    for (int tile = 0; tile < tiles; ++tile) {
      const Pair low = pairs[8 * tile], high = pairs[8 * tile + 2 * pitch];
      const float a[4] = {low.even, low.odd, high.even, high.odd};
      SEMIPIC_UNROLL
      for (int n = 0; n < 2 * blocks; ++n) {
        const auto entry = [&](int shift) {
          return static_cast<float>(
              detail::Half{static_cast<std::uint16_t>(matrix[n / 2].pair[n % 2] >> shift)});
        };
        multiply_16x8x8(sums[tile][n], a, entry(0), entry(16));
      }
    }
  }

  /// Through shared memory, so that whole runs of `rows` are written.
  SEMIPIC_DEVICE void store(float* out, int count, int rows) const {
    constexpr int row_pitch = most_warps * blocks * block_rows + 2;
    static_assert(16 * row_pitch <= room);
    float* own = shared + warp::lane() / 4 * 2 * row_pitch + warp::index_in_block() * blocks * block_rows +
                 warp::lane() % 4;
    SEMIPIC_UNROLL
    for (int tile = 0; tile < tiles; ++tile) {
      __syncthreads();
      SEMIPIC_UNROLL
      for (int n = 0; n < 8 * blocks; ++n)
        own[n % 2 * row_pitch + n / 2 * 4] = sums[tile][n / 4][n % 2 * 2 + n / 2 % 2];
      __syncthreads();
#pragma unroll 1
      for (int i = warp::index_in_block(); i < min(16, count - 16 * tile); i += warps) {
        float* to = out + (16 * tile + i) * pass.rows + warp::lane();
        const float* from = shared + i * row_pitch + warp::lane();
        SEMIPIC_UNROLL
        for (int row = 0; row < row_pitch - 2; row += warp::size) {
          if (row < rows - warp::lane()) to[row] = from[row];
        }
      }
    }
  }
};

template <int blocks>
__global__ void __launch_bounds__(blocks == 3 ? 384 : 512)
    multiply_panels(Job job, int warps, int groups, int panels) {
  gpu::await_turn();
  using P = Panel<blocks>;
  __shared__ Fragment shared[P::room / 4];
  const TransformPass& pass = job.pass;
  if (job.skip != nullptr && *job.skip != 0) return;
  const int number = static_cast<int>(blockIdx.x);
  const int plane = number / (groups * panels), first_i = number / groups % panels * P::width;
  const int first_block = number % groups * warps * blocks;
  const int count = min(P::width, pass.others - first_i), all_steps = pass.padded_depth() / depth_step;
  const std::size_t start = static_cast<std::size_t>(plane) * pass.others;
  const float* in = job.in + start * pass.columns + first_i;

  P panel{pass, reinterpret_cast<float*>(shared), warps};
  for (int stage = 0; stage < P::stages - 1; ++stage) panel.request(in, count, stage);
  const auto* matrix =
      reinterpret_cast<const Halves*>(pass.halves + plane * pass.component_stride) + warp::lane();
  Halves coming[P::steps][blocks];
  const auto fetch = [&](int step, Halves(&fragments)[blocks]) {
    SEMIPIC_UNROLL
    for (int b = 0; b < blocks; ++b) {
      const int block = min(first_block + warp::index_in_block() * blocks + b, pass.blocks - 1);
      fragments[b] = matrix[(block * all_steps + min(step, all_steps - 1)) * warp::size];
    }
  };
  SEMIPIC_UNROLL
  for (int step = 0; step < P::steps; ++step) fetch(step, coming[step]);

  for (int stage = 0; stage * P::steps < all_steps; ++stage) {
    detail::ptx::cp_async_wait_group<P::stages - 2>();
    __syncthreads();
    panel.request(in, count, stage + P::stages - 1);
    SEMIPIC_UNROLL
    for (int step = 0; step < P::steps; ++step) {
      if (stage * P::steps + step >= all_steps) break;
      panel.add_step(panel.shared + (stage % P::stages * P::depth + step * depth_step) * P::pitch,
                     coming[step]);
      fetch((stage + 1) * P::steps + step, coming[step]);
    }
  }
  const int first_row = first_block * block_rows;
  panel.store(job.out + (start + first_i) * pass.rows + first_row, count,
              min(warps * blocks * block_rows, pass.rows - first_row));
}

template <int blocks>
void launch_panels(Executor& exec, const Job& job) {
  const std::size_t shares = gpu::blocks_for(job.pass.blocks, blocks);
  const auto groups = static_cast<int>(gpu::blocks_for(shares, Panel<blocks>::most_warps));
  const auto warps = static_cast<int>(gpu::blocks_for(shares, groups));
  const auto panels = static_cast<int>(gpu::blocks_for(job.pass.others, Panel<blocks>::width));
  gpu::launch_early(exec, multiply_panels<blocks>,
                    static_cast<std::size_t>(groups) * panels * job.pass.planes, warps * warp::size, job,
                    warps, groups, panels);
}

/// Larger shares load less for each product, once there are enough of them to fill the device.
void multiply(Executor& exec, const Job& job) {
  const TransformPass& pass = job.pass;
  const std::size_t shares =
      static_cast<std::size_t>(pass.others) / 16 * pass.blocks * pass.planes / exec.processors();
  if (pass.halves != nullptr && shares >= 16 && pass.blocks > 1) {
    return (pass.blocks <= 5    ? launch_panels<1>
            : pass.blocks <= 16 ? launch_panels<2>
                                : launch_panels<3>)(exec, job);
  }
  if (shares < 48) return launch_tiles<1, 1>(exec, job);
  !pass.dense || pass.blocks == 1 ? launch_tiles<2, 1>(exec, job) : launch_tiles<2, 3>(exec, job);
}

#endif

struct Kernels final : detail::TransformKernels {
  int place_in_block(int column, int row) const override { return place_of(column, row); }
  void run(Executor& exec, const TransformPass& pass, const float* in, float* out,
           const int* skip) const override {
    multiply(exec, Job{pass, in, out, skip});
  }
};

}  // namespace

SEMIPIC_EXPORT_KERNELS(detail::TransformKernels, Kernels)

}  // namespace semipic
