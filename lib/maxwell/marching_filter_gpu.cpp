// Several passes of the smoothing in one launch. A block holds a tile of one component in registers: a column
// in each lane, and a few rows in each warp. Each pass spoils one more point at the tile's edges. In 3D the
// block marches along z, and each pass follows one plane behind the last.
#include <array>

#include "lib/exec/dispatch.hpp"
#include "lib/exec/early_launch.hpp"
#include "lib/exec/for_each.hpp"
#include "lib/maxwell/image.hpp"
#include "lib/maxwell/marching.hpp"
#include "lib/maxwell/stencils.hpp"

namespace semipic {
namespace {

using namespace detail;

constexpr int rows = 4, warps = 8;
constexpr int tile_rows = rows * warps;

template <class T>
struct Job {
  Sweep sweep;
  const T* from;
  T* to;
  Strides from_strides, to_strides;
  Int3 tiles;
  int passes, stretch;
  T centre, side;
};

/// What a pass carries from plane to plane.
template <class T>
struct Pass {
  T owed[rows] = {}, last[rows] = {};
};

/// Gives `value` the result of the plane before, or of its own if z is flat. Warps swap rows through `edges`.
template <bool binomial, bool flat, class T>
SEMIPIC_DEVICE void smooth_once(T (&value)[rows], Pass<T>& pass, T (&edges)[2 * warps][warp::size], T centre,
                                T side) {
  const int lane = warp::lane(), own = 2 * warp::index_in_block();
  T level[rows + 2], sides[rows];
  SEMIPIC_UNROLL
  for (int row = 0; row < rows; ++row) {
    sides[row] = warp::from_lane(value[row], lane - 1) + warp::from_lane(value[row], lane + 1);
    level[row + 1] = binomial ? centre * value[row] + side * sides[row] : value[row];
  }
  edges[own][lane] = level[1];
  edges[own + 1][lane] = level[rows];
  __syncthreads();
  level[0] = edges[max(own - 1, 0)][lane];
  level[rows + 1] = edges[min(own + 2, 2 * warps - 1)][lane];
  SEMIPIC_UNROLL
  for (int row = 0; row < rows; ++row) {
    const T along_y = level[row] + level[row + 2];
    const T in_plane = centre * level[row + 1] + side * (binomial ? along_y : sides[row] + along_y);
    const T to_own = binomial ? centre * in_plane : in_plane;
    const T to_others = binomial ? in_plane : level[row + 1];
    value[row] = flat ? to_own + 2 * side * to_others : pass.owed[row] + side * to_others;
    pass.owed[row] = to_own + side * pass.last[row];
    pass.last[row] = to_others;
  }
}

/// Where a point's value is along one axis, and what it is multiplied by. A point that counts as zero reads
/// the nearest one that does not, so that no load needs a condition.
template <class T>
struct alignas(2 * sizeof(T)) Source {
  int offset;
  T sign;
};

template <class T>
SEMIPIC_DEVICE Source<T> source_of(const Sweep& sweep, int axis, int point, int c, int stride) {
  const Image image = mirrored(sweep.mesh, axis).image(point);
  const int node = min(max(image.node, sweep.plasma.low[axis]), sweep.plasma.high[axis] - 1);
  return {node * stride, node == image.node ? image.sign<T>(c) : 0};
}

/// `passes` is 0 on a flat mesh, which takes the job's.
template <class T, bool binomial, int passes>
__global__ void __launch_bounds__(warps* warp::size, warp::resident_blocks(sizeof(T) == 8 ? 2
                                                                           : passes == 3  ? 3
                                                                                          : 4))
    smooth_tiles(Job<T> job) {
  gpu::await_turn();
  constexpr bool flat = passes == 0;
  __shared__ T edges[2][2 * warps][warp::size];
  __shared__ Source<T> planes[longest_march + 2 * passes + 2];
  const Sweep& sweep = job.sweep;
  if (sweep.skip != nullptr && *sweep.skip != 0) return;
  const int margin = flat ? job.passes : passes;
  const int number = static_cast<int>(blockIdx.x), columns = job.tiles.x * job.tiles.y;
  const int c = number / (columns * job.tiles.z);
  const int lane = warp::lane(), first_row = warp::index_in_block() * rows;
  const int x = sweep.box.low.x + number % job.tiles.x * (warp::size - 2 * margin) + lane - margin;
  const int first_y =
      sweep.box.low.y + number / job.tiles.x % job.tiles.y * (tile_rows - 2 * margin) + first_row - margin;
  const int first_z = sweep.box.low.z + number / columns % job.tiles.z * job.stretch;
  const int steps = min(job.stretch, sweep.box.high.z - first_z) + 2 * passes;

  // Rounding must not leave anything of an odd component on a wall.
  const auto is_pinned = [&](int axis, int i) {
    return (mirrored(sweep.mesh, axis).pinned_at(i) >> c & 1) != 0;
  };
  const Source<T> along_x = source_of<T>(sweep, 0, x, c, 1);
  Source<T> points[rows];
  int written = 0, pinned = 0;  // by row
  SEMIPIC_UNROLL
  for (int row = 0; row < rows; ++row) {
    const Source<T> y = source_of<T>(sweep, 1, first_y + row, c, job.from_strides.y);
    points[row] = {c * job.from_strides.component + job.from_strides.origin + y.offset + along_x.offset,
                   along_x.sign * y.sign};
    const int from_edge =
        min(min(lane, warp::size - 1 - lane), min(first_row + row, tile_rows - 1 - first_row - row));
    written |= int{from_edge >= margin && x < sweep.box.high.x && first_y + row < sweep.box.high.y} << row;
    pinned |= int{is_pinned(0, x) || is_pinned(1, first_y + row)} << row;
  }
  int to = c * job.to_strides.component + job.to_strides.origin + first_z * job.to_strides.z +
           first_y * job.to_strides.y + x;
  const auto store = [&](T(&value)[rows], int zeroed) {
    SEMIPIC_UNROLL
    for (int row = 0; row < rows; ++row) {
      if ((written >> row & 1) != 0)
        job.to[to + row * job.to_strides.y] = (zeroed >> row & 1) != 0 ? 0 : value[row];
    }
    to += job.to_strides.z;
  };

  T value[rows];
  if constexpr (flat) {
    Pass<T> unused;
    SEMIPIC_UNROLL
    for (int row = 0; row < rows; ++row) value[row] = job.from[points[row].offset] * points[row].sign;
    for (int pass = 0; pass < margin; ++pass)
      smooth_once<binomial, true>(value, unused, edges[pass % 2], job.centre, job.side);
    store(value, pinned);
  } else {
    if (const int step = static_cast<int>(threadIdx.x); step < steps + 2)
      planes[step] = source_of<T>(sweep, 2, first_z - passes + min(step, steps - 1), c, job.from_strides.z);
    __syncthreads();
    const auto fetch = [&](int step, T(&fetched)[rows]) {
      SEMIPIC_UNROLL
      for (int row = 0; row < rows; ++row) fetched[row] = job.from[points[row].offset + planes[step].offset];
    };
    Pass<T> carried[passes];
    const auto advance = [&](int step, int parity, T(&fetched)[rows]) {
      const T sign = planes[step].sign;
      SEMIPIC_UNROLL
      for (int row = 0; row < rows; ++row) value[row] = fetched[row] * (sign * points[row].sign);
      fetch(step + 2, fetched);
      SEMIPIC_UNROLL
      for (int pass = 0; pass < passes; ++pass)
        smooth_once<binomial, false>(value, carried[pass], edges[(parity * passes + pass) % 2], job.centre,
                                     job.side);
      if (step >= 2 * passes) store(value, is_pinned(2, first_z + step - 2 * passes) ? -1 : pinned);
    };
    T even[rows], odd[rows];
    fetch(0, even);
    fetch(1, odd);
    for (int step = 0; step < steps; step += 2) {
      advance(step, 0, even);
      if (step + 1 == steps) break;
      advance(step + 1, 1, odd);
    }
  }
}

template <class T, bool binomial>
auto kernel_for(int passes) {
  static_assert(MarchingFilter::most_passes == 3);
  return std::array{smooth_tiles<T, binomial, 0>, smooth_tiles<T, binomial, 1>, smooth_tiles<T, binomial, 2>,
                    smooth_tiles<T, binomial, 3>}[passes];
}

struct Kernels final : MarchingFilter {
  void smooth(Executor& exec, const Sweep& sweep, const Smoothing& smoothing, int planes, Planes from,
              Planes to) const override {
    const Int3 size = sweep.box.high - sweep.box.low;
    const bool binomial = smoothing.stencil == 27;
    Int3 tiles{pieces(size.x, warp::size - 2 * smoothing.passes),
               pieces(size.y, tile_rows - 2 * smoothing.passes), 1};
    const int stretch =
        stretch_of_march(exec, planes * tiles.x * tiles.y, size.z, 2 * smoothing.passes + 2, /*enough=*/2);
    tiles.z = pieces(size.z, stretch);
    with_scalar(from.scalar, [&](auto real) {
      using T = decltype(real);
      const auto star = binomial ? StarFilter<T>{0.5, 0.25} : star_weights<StarFilter, T>(smoothing);
      const Job<T> job{sweep,
                       static_cast<const T*>(from.data),
                       static_cast<T*>(to.data),
                       strides_of(sweep.mesh, from),
                       strides_of(sweep.mesh, to),
                       tiles,
                       smoothing.passes,
                       stretch,
                       star.centre,
                       star.side};
      const int passes = sweep.mesh.reach.z == 0 ? 0 : smoothing.passes;
      gpu::launch_early(exec, binomial ? kernel_for<T, true>(passes) : kernel_for<T, false>(passes),
                        planes * product(tiles), warps * warp::size, job);
    });
  }
};

}  // namespace

SEMIPIC_EXPORT_KERNELS(detail::MarchingFilter, Kernels)

}  // namespace semipic
