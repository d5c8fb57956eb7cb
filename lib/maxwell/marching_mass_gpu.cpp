// M e. A lane reads the blocks that are filed under one node, and applies each to every pair of nodes that it
// couples along x and y. The sums for the nodes beyond its own go to the next lanes, or stay in registers for
// the next rows. Only along z is a block read twice, by warps that run side by side.
#include <cmath>

#include "lib/exec/dispatch.hpp"
#include "lib/exec/early_launch.hpp"
#include "lib/exec/for_each.hpp"
#include "lib/exec/half.hpp"
#include "lib/maxwell/image.hpp"
#include "lib/maxwell/marching.hpp"

namespace semipic {
namespace {

using namespace detail;
using Order = PackedMass::Order;

template <class M>
struct alignas(sizeof(M) == 2 ? 8 : 16) Four {
  M value[4];
};

template <int reach>
constexpr int values_in_layer = (reach + 1) * (reach + 1) * block_entries;

/// Runs over rows of the packed box, with the layers stacked along z.
template <class M, int reach, bool flat>
struct PackFours {
  Layout layout;
  FieldView<M> mass;
  PackedMass full, narrow;
  Int3 first;
  float to_half_units;

  /// Along a flat z every distance but 0 stands for two neighbours, and both are the node itself.
  SEMIPIC_HD M value_of(int node, int layer, int number) const {
    constexpr int kinds = (reach + 1) * (reach + 1);
    if (number >= values_in_layer<reach>) return 0;
    M value = mass.block(layer * kinds + number / block_entries, node)[number % block_entries];
    SEMIPIC_UNROLL
    for (int alias = 1; alias <= (flat ? reach : 0); ++alias)
      value += 2 * mass.block(alias * kinds + number / block_entries, node)[number % block_entries];
    return value;
  }

  SEMIPIC_HD void operator()(Int3 point) const {
    constexpr int batch = flat && reach == 1 ? 9 : 3;  // of fours, whose loads are in flight together
    const int layer = flat ? 0 : point.z % (reach + 1);
    const Int3 low = first + Int3{point.x, point.y, point.z / (reach + 1)};
    const PackedMass& any = full.order == Order::fours ? full : narrow;
    if (any.places != nullptr && any.place(low.y, low.z) == 0) return;
    const int node = layout.index(low);
    const std::size_t start = any.layer_index(low, layer) / 4;
    SEMIPIC_UNROLL
    for (int four = 0; 4 * four < values_in_layer<reach>; four += batch) {
      M v[4 * batch];
      SEMIPIC_UNROLL
      for (int i = 0; i < 4 * batch; ++i) v[i] = value_of(node, layer, 4 * four + i);
      const auto store = [&](void* data, const auto& convert) {
        using Stored = Four<decltype(convert(M{}))>;
        SEMIPIC_UNROLL
        for (int i = 0; i < batch; ++i) {
          static_cast<Stored*>(data)[start + (four + i) * any.extent.x] = {
              {convert(v[4 * i]), convert(v[4 * i + 1]), convert(v[4 * i + 2]), convert(v[4 * i + 3])}};
        }
      };
      if (full.order == Order::fours) store(full.data, [](M value) { return value; });
      if (narrow.half_unit != 0) {
        store(narrow.data, [&](M value) { return to_half(static_cast<float>(value) * to_half_units); });
      } else if (narrow.data != nullptr) {
        store(narrow.data, [](M value) { return static_cast<float>(value); });
      }
    }
  }
};

/// The blocks of one layer of a node.
template <class M, int reach, Order order>
struct Layer {
  M value[values_in_layer<reach> + 3];

  SEMIPIC_DEVICE Layer(const PackedMass& mass, Int3 low, int layer) {
    const M* __restrict__ data = static_cast<const M*>(mass.data);
    if constexpr (order == Order::fours) {
      const auto* fours = reinterpret_cast<const Four<M>*>(data + mass.layer_index(low, layer));
      SEMIPIC_UNROLL
      for (int n = 0; 4 * n < values_in_layer<reach>; ++n) {
        const Four<M> four = fours[n * mass.extent.x];
        SEMIPIC_UNROLL
        for (int i = 0; i < 4; ++i) value[4 * n + i] = four.value[i];
      }
    } else {
      const std::size_t kind_size = mass.layout.size() * block_entries;
      data +=
          layer * (reach + 1) * (reach + 1) * kind_size + std::size_t{block_entries} * mass.layout.index(low);
      SEMIPIC_UNROLL
      for (int n = 0; n < values_in_layer<reach>; n += block_entries)
        load_block(data + n / block_entries * kind_size, value + n);
    }
  }

  /// Each lane's block lies in another cache line than its neighbours', and L1 looks up every line again for
  /// each load. So a block takes five loads and not nine: four aligned pairs, and the entry at one end.
  SEMIPIC_DEVICE static void load_block(const M* __restrict__ block, M* to) {
    struct alignas(2 * sizeof(M)) Pair {
      M value[2];
    };
    constexpr int last = block_entries - 1;
    const bool odd = reinterpret_cast<std::uintptr_t>(block) % sizeof(Pair) != 0;
    M paired[last];
    SEMIPIC_UNROLL
    for (int n = 0; n < last; n += 2) {
      const Pair pair = *reinterpret_cast<const Pair*>(block + int{odd} + n);
      paired[n] = pair.value[0], paired[n + 1] = pair.value[1];
    }
    const M end = block[odd ? 0 : last];
    SEMIPIC_UNROLL
    for (int n = 0; n <= last; ++n)
      to[n] = odd ? (n == 0 ? end : paired[n - 1]) : (n == last ? end : paired[n]);
  }

  /// Both arrays are [y][x].
  template <class T>
  SEMIPIC_DEVICE void add(const Vec3<T> (&e)[reach + 1][reach + 1],
                          Vec3<T> (&sum)[reach + 1][reach + 1]) const {
    SEMIPIC_UNROLL
    for (int n = 0; n < values_in_layer<reach>; ++n) {
      const int entry = n % block_entries, dx = n / block_entries % (reach + 1),
                dy = n / block_entries / (reach + 1);
      const T coupling = static_cast<T>(value[n]);
      SEMIPIC_UNROLL
      for (int corner = 0; corner < 4; ++corner) {
        if ((corner % 2 == 1 && dx == 0) || (corner / 2 == 1 && dy == 0)) continue;
        const int x = corner % 2 * dx, y = corner / 2 * dy;
        sum[y][x][entry / 3] += coupling * e[dy - y][dx - x][entry % 3];
      }
    }
  }
};

constexpr int mass_warps = 4;

/// As many as the registers allow, which a warp needs to keep its loads in flight.
template <class T, class M, int reach>
constexpr int resident_blocks = reach == 1       ? (sizeof(T) == 8   ? 3
                                                    : sizeof(M) == 4 ? 5
                                                                     : 6)
                                : sizeof(T) == 8 ? 2
                                                 : 3;

template <class T>
struct MassJob {
  Sweep sweep;
  PackedMass mass;
  const T* e;
  T* current;
  Strides e_strides, current_strides;
  int stretch, chunks;
  T scale;  ///< of the sums
  /// It makes the whole operator, and `curl` is h / (4 dx) over the root of `scale`.
  bool whole;
  Vec3<float> curl;
};

/// E at the nodes that a lane's blocks couple. Each Image's `node` is an offset into the field.
template <class T, int span>
SEMIPIC_DEVICE void read_field(const MassJob<T>& job, const Image (&along_x)[span],
                               const Image (&along_y)[span], const Image& along_z, Vec3<T> (&e)[span][span]) {
  int mirrors = along_z.flipped | along_z.pinned;
  SEMIPIC_UNROLL
  for (int point = 0; point < span * span; ++point) {
    const Image &i = along_x[point % span], &j = along_y[point / span];
    const int at = along_z.node + (j.node + i.node), component = job.e_strides.component;
    e[point / span][point % span] = {job.e[at], job.e[at + component], job.e[at + 2 * component]};
    mirrors |= i.flipped | i.pinned | j.flipped | j.pinned;
  }
  if (mirrors == 0) return;
  SEMIPIC_UNROLL
  for (int point = 0; point < span * span; ++point) {
    const Image &i = along_x[point % span], &j = along_y[point / span];
    const Image all{0, i.flipped ^ j.flipped ^ along_z.flipped, i.pinned | j.pinned | along_z.pinned};
    e[point / span][point % span] = each_times(all.signs<T>(), e[point / span][point % span]);
  }
}

/// Adds to the four corners of a lane's cell what plane `dz` gives their curl of the curl.
template <int span>
SEMIPIC_DEVICE void add_curls(Vec3<float> k, int dz, bool flat, const Vec3<float> (&e)[span][span],
                              Vec3<float> (&sum)[span][span]) {
  const Vec3<float> low = e[0][0] + e[0][1], high = e[1][0] + e[1][1];
  const Vec3<float> all = low + high, dy = k.y * (high - low),
                    dx = k.x * ((e[0][1] - e[0][0]) + (e[1][1] - e[1][0]));
  const float summed = flat      ? 4
                       : dz == 0 ? 2
                                 : 1,
              curved = k.z * k.z *
                       (flat      ? 0
                        : dz == 0 ? 2
                                  : -1),
              rising = k.z * dz;
  const Vec3<float> even{curved * all.x + rising * dx.z, curved * all.y + rising * dy.z,
                         rising * (dx.x + dy.y)};
  const float turning = dx.y - dy.x;
  const Vec3<float> odd_in_x = summed * k.x * Vec3<float>{0, turning, dx.z},
                    odd_in_y = summed * k.y * Vec3<float>{-turning, 0, dy.z};
  SEMIPIC_UNROLL
  for (int corner = 0; corner < 4; ++corner) {
    const Vec3<float> in_row = corner / 2 == 1 ? even + odd_in_y : even - odd_in_y;
    Vec3<float>& total = sum[corner / 2][corner % 2];
    total = total + (corner % 2 == 1 ? in_row + odd_in_x : in_row - odd_in_x);
  }
}

/// The stretches of rows lie end to end along the lanes, so that no length of row leaves lanes idle.
template <class T, class M, int reach, Order order>
__global__ void __launch_bounds__(mass_warps* warp::size, warp::resident_blocks(resident_blocks<T, M, reach>))
    respond_rows(MassJob<T> job) {
  gpu::await_turn();
  constexpr int span = reach + 1;
  const Mesh& mesh = job.sweep.mesh;
  const NodeBox& box = job.sweep.box;
  const int number = static_cast<int>(blockIdx.x) * mass_warps + warp::index_in_block();
  const int depth = box.high.z - box.low.z, width = box.high.x - box.low.x + reach;
  if (number >= job.chunks * depth || (job.sweep.skip != nullptr && *job.sweep.skip != 0)) return;
  const int z = box.low.z + number % depth;
  const int point = number / depth * (warp::size - reach) + warp::lane();
  const int x = box.low.x - reach + point % width;
  const int first_y = box.low.y + point / width * job.stretch;

  const auto image_of = [&](int axis, int i, int stride) {
    Image image = mirrored(mesh, axis).image(i);
    image.node *= stride;
    return image;
  };
  Image along_x[span], along_y[span];
  SEMIPIC_UNROLL
  for (int i = 0; i < span; ++i) {
    along_x[i] = image_of(0, x + i, 1);
    along_x[i].node += job.e_strides.origin;
    along_y[i] = image_of(1, min(first_y, box.high.y) - span + i, job.e_strides.y);
  }
  // Lane `reach + dz` keeps the image of that plane.
  const Image own_plane = image_of(2, z + min(warp::lane(), 2 * reach) - reach, job.e_strides.z);
  Vec3<T> sum[span][span];
  for (int step = -reach; step < job.stretch; ++step) {
    const int y = min(first_y + step, box.high.y - 1);
    SEMIPIC_UNROLL
    for (int j = 0; j < reach; ++j) along_y[j] = along_y[j + 1];
    along_y[reach] = image_of(1, y + reach, job.e_strides.y);
#pragma unroll 1
    for (int turn = 0; turn <= 2 * mesh.reach.z; ++turn) {
      // The two planes that share a layer read it in the same turn, so that it comes from memory once.
      const int distance = (turn + 1) / 2;
      const int dz = (turn + (distance == 2 ? z / 2 : z)) % 2 == 0 ? distance : -distance;
      constexpr bool all_fit = reach == 1 || sizeof(M) < 8;  // in registers, so that they load beside E
      const int mirrors = warp::from_lane(own_plane.flipped | own_plane.pinned << 3, reach + dz);
      const Image along_z{warp::from_lane(own_plane.node, reach + dz), mirrors & 7, mirrors >> 3};
      Vec3<T> e[span][span];
      if (!all_fit) read_field(job, along_x, along_y, along_z, e);
      const Layer<M, reach, order> layer(job.mass, {x, y, z + min(dz, 0)}, distance);
      if (all_fit) read_field(job, along_x, along_y, along_z, e);
      layer.add(e, sum);
      if constexpr (std::is_same_v<T, float>) {
        if (job.whole && distance < 2) add_curls(job.curl, dz, mesh.reach.z == 0, e, sum);
      }
    }

    Vec3<T> total = sum[0][0];
    SEMIPIC_UNROLL
    for (int i = 0; i < 3 * reach; ++i)
      total[i % 3] += warp::from_lane(sum[0][i / 3 + 1][i % 3], warp::lane() - i / 3 - 1);
    SEMIPIC_UNROLL
    for (int i = 0; i < span * span; ++i)
      sum[i / span][i % span] = i / span < reach ? sum[i / span + 1][i % span] : Vec3<T>{};
    if (step < 0 || y != first_y + step || warp::lane() < reach || x < box.low.x) continue;
    const int pinned = along_x[0].pinned | along_y[0].pinned | mirrored(mesh, 2).pinned_at(z);
    const Strides& strides = job.current_strides;
    const int at = strides.origin + z * strides.z + y * strides.y + x;
    SEMIPIC_UNROLL
    for (int c = 0; c < 3; ++c) {
      const T identity = job.whole ? job.e[at + c * strides.component] : 0;
      total[c] = (pinned >> c & 1) != 0 ? identity : identity + job.scale * total[c];
    }
    SEMIPIC_UNROLL
    for (int c = 0; c < 3; ++c) job.current[at + c * strides.component] = total[c];
  }
}

template <class T, class M, int reach, Order order>
void launch_rows(Executor& exec, MassJob<T> job) {
  const Int3 size = job.sweep.box.high - job.sweep.box.low;
  const int width = size.x + reach, fresh_lanes = warp::size - reach;
  // A stretch reads `reach` rows of the one before it, so there are only as many as fill the device once.
  const int room = exec.processors() * mass_warps * resident_blocks<T, M, reach> / size.z;
  job.stretch = pieces(size.y, std::max(1, room * fresh_lanes / width));
  job.chunks = pieces(pieces(size.y, job.stretch) * width - reach, fresh_lanes);
  gpu::launch_early(exec, respond_rows<T, M, reach, order>, pieces(job.chunks * size.z, mass_warps),
                    mass_warps * warp::size, job);
}

template <class T, class M>
void launch_with(Executor& exec, const MassJob<T>& job) {
  const bool cic = job.mass.reach.x == 1;
  if constexpr (std::is_same_v<M, double>) {
    if (job.mass.order == Order::as_deposited)
      return (cic ? launch_rows<T, M, 1, Order::as_deposited>
                  : launch_rows<T, M, 2, Order::as_deposited>)(exec, job);
  }
  (cic ? launch_rows<T, M, 1, Order::fours> : launch_rows<T, M, 2, Order::fours>)(exec, job);
}

void launch(Executor& exec, const MassJob<float>& job) {
  job.mass.half_unit != 0 ? launch_with<float, Half>(exec, job) : launch_with<float, float>(exec, job);
}
void launch(Executor& exec, const MassJob<double>& job) {
  with_scalar(job.mass.scalar, [&](auto entry) { launch_with<double, decltype(entry)>(exec, job); });
}

template <class T>
MassJob<T> job_of(const Sweep& sweep, const PackedMass& mass, Planes e, Planes current) {
  MassJob<T> job{sweep,
                 mass,
                 static_cast<const T*>(e.data),
                 static_cast<T*>(current.data),
                 strides_of(sweep.mesh, e),
                 strides_of(sweep.mesh, current)};
  job.scale = mass.half_unit != 0 ? mass.half_unit : 1;
  return job;
}

template <class M, int reach, bool flat>
void pack_with(Executor& exec, const Sweep& sweep, const Field& mass, const PackedMass& full,
               const PackedMass& narrow) {
  const Int3 first = Int3{0, sweep.box.low.y, sweep.box.low.z} - full.reach;
  const Int3 size{full.extent.x, sweep.box.high.y - first.y,
                  (sweep.box.high.z - first.z) * (full.reach.z + 1)};
  for_each(exec, size,
           PackFours<M, reach, flat>{mass.layout(), mass.view<M>(), full, narrow, first,
                                     narrow.half_unit != 0 ? 1 / narrow.half_unit : 0});
}

struct Kernels final : MarchingMass {
  void pack(Executor& exec, const Sweep& sweep, const Field& mass, const PackedMass& full,
            const PackedMass& narrow) const override {
    with_scalar(mass.scalar(), [&](auto entry) {
      using M = decltype(entry);
      const bool cic = full.reach.x == 1;
      const auto run = full.reach.z == 0 ? (cic ? pack_with<M, 1, true> : pack_with<M, 2, true>)
                                         : (cic ? pack_with<M, 1, false> : pack_with<M, 2, false>);
      run(exec, sweep, mass, full, narrow);
    });
  }
  void respond(Executor& exec, const Sweep& sweep, const PackedMass& mass, Planes e,
               Planes current) const override {
    with_scalar(e.scalar, [&](auto real) { launch(exec, job_of<decltype(real)>(sweep, mass, e, current)); });
  }
  void apply(Executor& exec, const Sweep& sweep, const Coefficients& coefficients, const PackedMass& mass,
             Planes x, Planes y) const override {
    MassJob<float> job = job_of<float>(sweep, mass, x, y);
    job.whole = true;
    job.scale *= static_cast<float>(coefficients.plasma);
    job.curl = vec_cast<float>(1 / std::sqrt(double{job.scale}) * coefficients.curl);
    launch(exec, job);
  }
};

}  // namespace

SEMIPIC_EXPORT_KERNELS(detail::MarchingMass, Kernels)

}  // namespace semipic
