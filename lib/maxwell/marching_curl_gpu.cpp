// The kernels that apply the curl of the curl. A block takes a tile of the xy plane, with a thread for each
// point or two, and marches along z; on a flat mesh it takes part of a row, and marches along y. A thread
// reads only its own points, and finds their neighbours in shared memory.
#include "lib/exec/dispatch.hpp"
#include "lib/exec/early_launch.hpp"
#include "lib/exec/for_each.hpp"
#include "lib/maxwell/chebyshev.hpp"
#include "lib/maxwell/image.hpp"
#include "lib/maxwell/marching.hpp"
#include "lib/maxwell/stencils.hpp"

namespace semipic {
namespace {

using namespace detail;

constexpr int most_threads = 256;

/// The tile's axes come first, and that of the march last. The curl of the curl is the same in any order.
template <bool flat, class T>
SEMIPIC_HD Vec3<T> reordered(const Vec3<T>& v) {
  return flat ? Vec3<T>{v.x, v.z, v.y} : v;
}

/// Sums a stencil over three planes as they come.
template <class T>
struct ThreePlanes {
  Vec3<T> owed, next;

  /// Takes what a plane gives to itself and to the two beside it. Returns the total of the one before.
  SEMIPIC_DEVICE Vec3<T> take(const Vec3<T>& to_before, const Vec3<T>& to_own, const Vec3<T>& to_after) {
    const Vec3<T> total = owed + to_before;
    owed = next + to_own;
    next = to_after;
    return total;
  }
};

/// `curl_curl_of`, a plane at a time.
template <class T>
SEMIPIC_DEVICE Vec3<T> take_curls(ThreePlanes<T>& sums, const Vec3<Taps<Taps<T>>>& e, Vec3<T> k) {
  using Plane = Taps<Taps<T>>;
  // Only FP64 vectors are multiplied by the true operator, where a rounded k^2 would matter.
  const auto scaled = [](T a, T b, T value) { return sizeof(T) == 8 ? a * (b * value) : (a * b) * value; };
  const auto xx = [&](const Plane& t) { return scaled(k.x, k.x, second(binomial(t))); };
  const auto yy = [&](const Plane& t) { return scaled(k.y, k.y, binomial(second(t))); };
  const auto zz = [&](const Plane& t) { return scaled(k.z, k.z, binomial(binomial(t))); };
  const auto xy = [&](const Plane& t) { return scaled(k.x, k.y, t.rise.rise); };
  const auto xz = [&](const Plane& t) { return scaled(k.x, k.z, binomial(t).rise); };
  const auto yz = [&](const Plane& t) { return scaled(k.y, k.z, binomial(t.rise)); };
  const Vec3<T> summed{yy(e.x) + xy(e.y), xy(e.x) + xx(e.y), xx(e.z) + yy(e.z)};
  const Vec3<T> curved{zz(e.x), zz(e.y), 0};
  const Vec3<T> rising{xz(e.z), yz(e.z), xz(e.x) + yz(e.y)};
  return sums.take(summed - curved + rising, T{2} * (summed + curved), summed - curved - rising);
}

/// The stencil side, 1, side along each axis.
template <class T>
SEMIPIC_DEVICE Vec3<T> take_filter(ThreePlanes<T>& sums, const Vec3<Taps<Taps<T>>>& e, T side) {
  const auto once = [&](const auto& t) { return t.centre + side * t.sides; };
  const Vec3<T> in_plane{once(once(e.x)), once(once(e.y)), once(once(e.z))};
  return sums.take(side * in_plane, in_plane, side * in_plane);
}

/// What a kernel is given at a node, besides what it fetched.
template <class T>
struct Stencils {
  Vec3<T> curls, filtered;
  int pinned;

  SEMIPIC_DEVICE Vec3<T> unless_pinned(const Vec3<T>& v) const {
    return {(pinned & 1) != 0 ? 0 : v.x, (pinned & 2) != 0 ? 0 : v.y, (pinned & 4) != 0 ? 0 : v.z};
  }
};

template <class T>
struct Tiling {
  Mesh mesh;
  const int* skip;
  Vec3<T> curl;
  T filter_side;
  int width, height;  ///< with the points around the tile's own
  int tiles_x, tiles_y, stretch;
};

struct alignas(8) PlaneImage {
  int offset, mirrors;  ///< Image::flipped, and Image::pinned three bits higher
};

template <class T>
struct alignas(sizeof(T) == 4 ? 16 : 8) SharedPoint {
  T x, y, z;
};

template <class T>
SEMIPIC_DEVICE Vec3<Taps<T>> taps_in_row(const SharedPoint<T>* at) {
  const SharedPoint<T> left = at[-1], centre = *at, right = at[1];
  return {taps(left.x, centre.x, right.x), taps(left.y, centre.y, right.y), taps(left.z, centre.z, right.z)};
}

template <class T>
SEMIPIC_DEVICE Vec3<Taps<Taps<T>>> taps_of_rows(const Vec3<Taps<T>>& below, const Vec3<Taps<T>>& level,
                                                const Vec3<Taps<T>>& above) {
  return {taps(below.x, level.x, above.x), taps(below.y, level.y, above.y), taps(below.z, level.z, above.z)};
}

/// What a thread keeps for one point of the tile, from plane to plane.
template <class T, class Fetched>
struct Column {
  Image image;
  bool own;
  Fetched coming[2], last{};
  ThreePlanes<T> curls, filtered;
};

/// `kernel.fetch(index)` loads what `kernel.field` makes the stencils' input of, two planes ahead. For the
/// tile's own nodes, `kernel.fetch_more` loads the rest, and `kernel.finish` stores the result. A thread
/// takes `rows` neighbours along y, which then share the taps along x.
template <class T, bool flat, int rows, class Kernel>
__global__ void __launch_bounds__(most_threads, warp::resident_blocks(rows > 1 ? 2 : Kernel::resident_blocks))
    march_tiles(Tiling<T> tiling, Kernel kernel) {
  gpu::await_turn();
  __shared__ SharedPoint<T> tile[2][most_threads * rows];
  __shared__ PlaneImage planes[longest_march + 4];
  const Mesh& mesh = tiling.mesh;
  if (tiling.skip != nullptr && *tiling.skip != 0) return;
  const Mirrored along = mirrored(mesh, flat ? 1 : 2);
  const int number = static_cast<int>(blockIdx.x), thread = static_cast<int>(threadIdx.x);
  const int width = tiling.width, i = thread % width, j = thread / width * rows;
  const int x = number % tiling.tiles_x * (width - 2) + i - 1;
  const int y = flat ? 0 : number / tiling.tiles_x % tiling.tiles_y * (tiling.height - 2) + j - 1;
  const int first = number / (tiling.tiles_x * tiling.tiles_y) * tiling.stretch;
  const int stride = mesh.nodes.x * (flat ? 1 : mesh.nodes.y);
  const int steps = min(first + tiling.stretch, along.nodes) - first + 2;
  for (int step = thread; step < steps + 2 && j < tiling.height; step += width * tiling.height / rows) {
    const Image image = along.image(first - 1 + min(step, steps - 1));
    planes[step] = {image.node * stride, image.flipped | image.pinned << 3};
  }
  __syncthreads();

  const Image in_x = mirrored(mesh, 0).image(min(x, mesh.nodes.x));
  Column<T, decltype(kernel.fetch(0))> columns[rows];
  bool any_own = false;
  SEMIPIC_UNROLL
  for (int r = 0; r < rows; ++r) {
    auto& column = columns[r];
    const Image in_y = flat ? Image{0} : mirrored(mesh, 1).image(min(y + r, mesh.nodes.y));
    column.image = {in_y.node * mesh.nodes.x + in_x.node, in_x.flipped ^ in_y.flipped,
                    in_x.pinned | in_y.pinned};
    column.own = i > 0 && i < width - 1 && x < mesh.nodes.x &&
                 (flat ? j == 0 : j + r > 0 && j + r < tiling.height - 1 && y + r < mesh.nodes.y);
    any_own |= column.own;
    column.coming[0] = kernel.fetch(column.image.node + planes[0].offset);
    column.coming[1] = kernel.fetch(column.image.node + planes[1].offset);
  }
  // The rows at the tile's edge have no neighbour beyond it, and no result.
  const int below = rows == 1 || j > 0 ? -width : 0;
  const int above = rows == 1 || j + rows < tiling.height ? rows * width : 0;
  const bool in_tile = rows == 1 || j < tiling.height;
  int last_pinned = 0, offset = (first - 2) * stride;

  const auto advance = [&](int step, int parity) {
    SharedPoint<T>* const points = tile[parity] + j * width + i;
    const int mirrors = planes[step].mirrors;
    decltype(kernel.fetch(0)) current[rows];
    typename Kernel::More more[rows] = {};
    SEMIPIC_UNROLL
    for (int r = 0; r < rows; ++r) {
      const auto& column = columns[r];
      current[r] = column.coming[parity];
      const Image image{0, column.image.flipped ^ (mirrors & 7), column.image.pinned | mirrors >> 3};
      Vec3<T> e = kernel.field(current[r]);
      if ((image.flipped | image.pinned) != 0) e = each_times(image.signs<T>(), e);
      e = reordered<flat>(e);
      if (in_tile) points[r * width] = {e.x, e.y, e.z};
    }
    SEMIPIC_UNROLL
    for (int r = 0; r < rows; ++r) {
      auto& column = columns[r];
      const Int3 node = flat ? Int3{x, first + step - 2, 0} : Int3{x, y + r, first + step - 2};
      if (column.own && step >= 2) more[r] = kernel.fetch_more(column.image.node + offset, node);
      column.coming[parity] = kernel.fetch(column.image.node + planes[step + 2].offset);
    }
    __syncthreads();
    if (any_own) {
      Vec3<Taps<T>> level = taps_in_row(points), lower = flat ? level : taps_in_row(points + below);
      SEMIPIC_UNROLL
      for (int r = 0; r < rows; ++r) {
        auto& column = columns[r];
        const Vec3<Taps<T>> upper =
            flat ? level : taps_in_row(points + (r + 1 < rows ? (r + 1) * width : above));
        const auto taps = taps_of_rows(lower, level, upper);
        const Stencils<T> stencils{
            reordered<flat>(take_curls(column.curls, taps, reordered<flat>(tiling.curl))),
            reordered<flat>(take_filter(column.filtered, taps, tiling.filter_side)),
            column.image.pinned | last_pinned};
        if (column.own && step >= 2)
          kernel.finish(column.image.node + offset, column.last, more[r], stencils);
        lower = level, level = upper;
      }
    }
    SEMIPIC_UNROLL
    for (int r = 0; r < rows; ++r) columns[r].last = current[r];
    last_pinned = mirrors >> 3;
    offset += stride;
  };
  for (int step = 0; step < steps; step += 2) {
    advance(step, 0);
    if (step + 1 == steps) break;
    advance(step + 1, 1);
  }
}

template <bool flat, int rows, class T, class Kernel>
void march_with(Executor& exec, Tiling<T> tiling, const Kernel& kernel) {
  constexpr int widest = 30, tallest = 64;
  const Int3 nodes = tiling.mesh.nodes;
  tiling.tiles_x = pieces(nodes.x, flat ? most_threads - 2 : widest);
  tiling.width = pieces(nodes.x, tiling.tiles_x) + 2;
  tiling.tiles_y = flat ? 1 : pieces(nodes.y, std::min(most_threads / tiling.width * rows, tallest) - 2);
  const int threads_y = flat ? 1 : pieces(pieces(nodes.y, tiling.tiles_y) + 2, rows);
  tiling.height = threads_y * rows;
  const int columns = tiling.tiles_x * tiling.tiles_y, length = flat ? nodes.y : nodes.z;
  tiling.stretch = stretch_of_march(exec, columns, length, /*lead=*/4, /*enough=*/rows > 1 ? 2 : 3);
  gpu::launch_early(exec, march_tiles<T, flat, rows, Kernel>, columns * pieces(length, tiling.stretch),
                    pieces(tiling.width * threads_y, warp::size) * warp::size, tiling, kernel);
}

template <class T, class Kernel>
void march(Executor& exec, const Sweep& sweep, Vec3<T> curl, T filter_side, const Kernel& kernel) {
  const Tiling<T> tiling{sweep.mesh, sweep.skip, curl, filter_side};
  if (sweep.mesh.reach.z == 0) return march_with<true, 1>(exec, tiling, kernel);
  // Taller tiles waste fewer threads on their edges, but a smaller mesh has too few to fill the device
  // evenly.
  constexpr std::int64_t large = 4'000'000;
  if (product(sweep.mesh.nodes) < large) return march_with<false, 1>(exec, tiling, kernel);
  march_with<false, Kernel::most_rows>(exec, tiling, kernel);
}

template <class T>
struct Components {
  T* data;
  int size;

  SEMIPIC_DEVICE Vec3<T> operator[](int i) const { return {data[i], data[size + i], data[2 * size + i]}; }
  SEMIPIC_DEVICE void set(int i, const Vec3<T>& v) const {
    data[i] = v.x, data[size + i] = v.y, data[2 * size + i] = v.z;
  }
};

template <class T>
Components<T> components_of(const Mesh& mesh, Planes planes) {
  return {static_cast<T*>(planes.data), strides_of(mesh, planes).component};
}

template <class T>
struct Finish {
  static constexpr int resident_blocks = sizeof(T) == 4 ? 4 : 3;
  static constexpr int most_rows = sizeof(T) == 4 ? 2 : 1;  ///< that a thread has the registers for
  using More = Vec3<T>;
  T plasma;
  NodeBox box;
  Strides current_strides;
  Components<T> current, x, y;

  SEMIPIC_DEVICE Vec3<T> fetch(int index) const { return x[index]; }
  SEMIPIC_DEVICE Vec3<T> field(const Vec3<T>& e) const { return e; }
  SEMIPIC_DEVICE More fetch_more(int /*index*/, Int3 node) const {
    if (!box.holds(node)) return {};
    return current[current_strides.origin + node.z * current_strides.z + node.y * current_strides.y + node.x];
  }
  SEMIPIC_DEVICE void finish(int index, const Vec3<T>& e, const More& response,
                             const Stencils<T>& stencils) const {
    y.set(index, e + stencils.unless_pinned(plasma * response + stencils.curls));
  }
};

/// R is the type of the residual. With `first`, z is the iterate that is never stored.
template <class R, bool first>
struct CurlStep {
  static constexpr int resident_blocks = 3;
  static constexpr int most_rows = sizeof(R) == 4 && !first ? 2 : 1;
  using Floats = Vec3<float>;
  struct Local {
    Vec3<R> r;
    Floats mu;
  };
  struct Later {
    Local local;
    Floats previous;
  };
  struct Nothing {};
  using Fetched = std::conditional_t<first, Local, Floats>;
  using More = std::conditional_t<first, Nothing, Later>;

  CheapOperator p;
  float momentum, gain, first_gain, filter_scale;
  Components<R> r;
  Components<float> mu, previous, z;
  Planes next;

  SEMIPIC_DEVICE Floats over_bound(const Floats& v, const Floats& own_mu) const {
    return {__fdividef(v.x, p.bound(own_mu.x)), __fdividef(v.y, p.bound(own_mu.y)),
            __fdividef(v.z, p.bound(own_mu.z))};
  }
  SEMIPIC_DEVICE Floats field(const Local& local) const {
    return first_gain * over_bound(vec_cast<float>(local.r), local.mu);
  }
  SEMIPIC_DEVICE Floats field(const Floats& stored) const { return stored; }

  SEMIPIC_DEVICE Fetched fetch(int index) const {
    if constexpr (first) {
      return {r[index], mu[index]};
    } else {
      return z[index];
    }
  }
  SEMIPIC_DEVICE More fetch_more(int index, Int3 /*node*/) const {
    if constexpr (first) {
      return {};
    } else {
      return {{r[index], mu[index]}, previous.data != nullptr ? previous[index] : Floats{}};
    }
  }
  SEMIPIC_DEVICE void finish(int index, const Fetched& fetched, const More& more,
                             const Stencils<float>& stencils) const {
    if constexpr (first) {
      update(index, fetched, field(fetched), {}, stencils);
    } else {
      update(index, more.local, fetched, previous.data != nullptr ? more.previous : field(more.local),
             stencils);
    }
  }

  SEMIPIC_DEVICE void update(int index, const Local& local, const Floats& now, const Floats& before,
                             const Stencils<float>& stencils) const {
    const Floats residual = vec_cast<float>(local.r) - now - stencils.curls -
                            filter_scale * each_times(local.mu, stencils.filtered);
    const Floats result =
        stencils.unless_pinned(now + momentum * (now - before) + gain * over_bound(residual, local.mu));
    if (sizeof(R) == 4 || next.scalar == Scalar::f32)
      return Components<float>{static_cast<float*>(next.data), r.size}.set(index, result);
    Components<double>{static_cast<double*>(next.data), r.size}.set(index, vec_cast<double>(result));
  }
};

template <class R, bool first>
void step_with(Executor& exec, const Sweep& sweep, const CheapOperator& p, const ChebyshevStep& step,
               float first_gain) {
  const auto floats = [&](Planes planes) { return components_of<float>(sweep.mesh, planes); };
  const float centre = (1 + p.shortest_wave) / 2;
  march(exec, sweep, p.curl, (1 - centre) / (2 * centre),
        CurlStep<R, first>{p,
                           step.momentum,
                           step.gain,
                           first_gain,
                           centre * centre * centre,
                           components_of<R>(sweep.mesh, step.r),
                           {static_cast<float*>(p.plasma.data), p.isotropic ? 0 : floats(p.plasma).size},
                           floats(step.previous),
                           floats(step.z),
                           step.next});
}

struct Kernels final : MarchingCurls {
  void finish(Executor& exec, const Sweep& sweep, const Coefficients& k, Planes current, Planes x,
              Planes y) const override {
    with_scalar(x.scalar, [&](auto real) {
      using T = decltype(real);
      const auto typed = [&](Planes planes) { return components_of<T>(sweep.mesh, planes); };
      march(exec, sweep, vec_cast<T>(k.curl), T{0},
            Finish<T>{static_cast<T>(k.plasma), sweep.plasma, strides_of(sweep.mesh, current), typed(current),
                      typed(x), typed(y)});
    });
  }
  void chebyshev_step(Executor& exec, const Sweep& sweep, const CheapOperator& p, const ChebyshevStep& step,
                      float first_gain) const override {
    with_scalar(step.r.scalar, [&](auto real) {
      using R = decltype(real);
      (step.z.data == nullptr ? step_with<R, true> : step_with<R, false>)(exec, sweep, p, step, first_gain);
    });
  }
};

}  // namespace

SEMIPIC_EXPORT_KERNELS(detail::MarchingCurls, Kernels)

}  // namespace semipic
