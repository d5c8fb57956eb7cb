// The kernels that apply the curl of the curl. A block takes a tile of the xy plane, with a thread for each
// point, and marches along z; on a flat mesh it takes part of a row, and marches along y. A thread reads only
// its own point, and finds its neighbours in shared memory.
#include "lib/exec/dispatch.hpp"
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

template <bool flat, class T>
SEMIPIC_DEVICE Vec3<Taps<Taps<T>>> taps_around(const SharedPoint<T>* point, int width) {
  const auto row = [](const SharedPoint<T>* at) {
    const SharedPoint<T> left = at[-1], centre = *at, right = at[1];
    return Vec3<Taps<T>>{taps(left.x, centre.x, right.x), taps(left.y, centre.y, right.y),
                         taps(left.z, centre.z, right.z)};
  };
  const auto level = row(point);
  const auto below = flat ? level : row(point - width), above = flat ? level : row(point + width);
  return {taps(below.x, level.x, above.x), taps(below.y, level.y, above.y), taps(below.z, level.z, above.z)};
}

/// `kernel.fetch(index)` loads what `kernel.field` makes the stencils' input of, two planes ahead. For the
/// tile's own nodes, `kernel.fetch_more` loads the rest, and `kernel.finish` stores the result.
template <class T, bool flat, class Kernel>
__global__ void __launch_bounds__(most_threads, warp::resident_blocks(Kernel::resident_blocks))
    march_tiles(Tiling<T> tiling, Kernel kernel) {
  __shared__ SharedPoint<T> tile[2][most_threads];
  __shared__ PlaneImage planes[longest_march + 4];
  const Mesh& mesh = tiling.mesh;
  if (tiling.skip != nullptr && *tiling.skip != 0) return;
  const Mirrored along = mirrored(mesh, flat ? 1 : 2);
  const int number = static_cast<int>(blockIdx.x), thread = static_cast<int>(threadIdx.x);
  const int i = thread % tiling.width, j = thread / tiling.width;
  const int x = number % tiling.tiles_x * (tiling.width - 2) + i - 1;
  const int y = flat ? 0 : number / tiling.tiles_x % tiling.tiles_y * (tiling.height - 2) + j - 1;
  const int first = number / (tiling.tiles_x * tiling.tiles_y) * tiling.stretch;
  const int end = min(first + tiling.stretch, along.nodes);
  const bool own = i > 0 && i < tiling.width - 1 && x < mesh.nodes.x &&
                   (flat ? j == 0 : j > 0 && j < tiling.height - 1 && y < mesh.nodes.y);

  const Image in_x = mirrored(mesh, 0).image(min(x, mesh.nodes.x));
  const Image in_y = flat ? Image{0} : mirrored(mesh, 1).image(min(y, mesh.nodes.y));
  const Image column{in_y.node * mesh.nodes.x + in_x.node, in_x.flipped ^ in_y.flipped,
                     in_x.pinned | in_y.pinned};
  const int stride = mesh.nodes.x * (flat ? 1 : mesh.nodes.y);
  const int steps = end - first + 2;
  for (int step = thread; step < steps + 2; step += tiling.width * tiling.height) {
    const Image image = along.image(first - 1 + min(step, steps - 1));
    if (j < tiling.height) planes[step] = {image.node * stride, image.flipped | image.pinned << 3};
  }
  __syncthreads();

  auto even = kernel.fetch(column.node + planes[0].offset),
       odd = kernel.fetch(column.node + planes[1].offset);
  decltype(even) last{};
  int last_pinned = 0, index = column.node + (first - 2) * stride;
  ThreePlanes<T> curls, filtered;
  const auto advance = [&](int step, decltype(even)& fetched, SharedPoint<T>* points) {
    const auto current = fetched;
    const int mirrors = planes[step].mirrors;
    const Image image{0, column.flipped ^ (mirrors & 7), column.pinned | mirrors >> 3};
    Vec3<T> e = kernel.field(current);
    if ((image.flipped | image.pinned) != 0) e = each_times(image.signs<T>(), e);
    e = reordered<flat>(e);
    points[thread] = {e.x, e.y, e.z};
    const bool finishes = own && step >= 2;
    typename Kernel::More more{};
    if (finishes)
      more = kernel.fetch_more(index, flat ? Int3{x, first + step - 2, 0} : Int3{x, y, first + step - 2});
    fetched = kernel.fetch(column.node + planes[step + 2].offset);
    __syncthreads();
    if (own) {
      const auto taps = taps_around<flat>(points + thread, tiling.width);
      const Stencils<T> stencils{reordered<flat>(take_curls(curls, taps, reordered<flat>(tiling.curl))),
                                 reordered<flat>(take_filter(filtered, taps, tiling.filter_side)),
                                 last_pinned};
      if (finishes) kernel.finish(index, last, more, stencils);
    }
    last = current;
    last_pinned = image.pinned;
    index += stride;
  };
  for (int step = 0; step < steps; step += 2) {
    advance(step, even, tile[0]);
    if (step + 1 == steps) break;
    advance(step + 1, odd, tile[1]);
  }
}

template <class T, class Kernel>
void march(Executor& exec, const Sweep& sweep, Vec3<T> curl, T filter_side, const Kernel& kernel) {
  constexpr int widest = 30, tallest = 64;
  const Int3 nodes = sweep.mesh.nodes;
  const bool flat = sweep.mesh.reach.z == 0;
  Tiling<T> tiling{sweep.mesh, sweep.skip, curl, filter_side};
  tiling.tiles_x = pieces(nodes.x, flat ? most_threads - 2 : widest);
  tiling.width = pieces(nodes.x, tiling.tiles_x) + 2;
  tiling.tiles_y = flat ? 1 : pieces(nodes.y, std::min(most_threads / tiling.width, tallest) - 2);
  tiling.height = flat ? 1 : pieces(nodes.y, tiling.tiles_y) + 2;
  const int columns = tiling.tiles_x * tiling.tiles_y, length = flat ? nodes.y : nodes.z;
  tiling.stretch = stretch_of_march(exec, columns, length, /*lead=*/4, /*enough=*/3);
  gpu::launch(exec, flat ? march_tiles<T, true, Kernel> : march_tiles<T, false, Kernel>,
              columns * pieces(length, tiling.stretch),
              pieces(tiling.width * tiling.height, warp::size) * warp::size, tiling, kernel);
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
