#include "lib/maxwell/operator_kernels.hpp"

#include "lib/exec/dispatch.hpp"
#include "lib/exec/half.hpp"
#include "lib/maxwell/for_each_site.hpp"
#include "lib/maxwell/stencils.hpp"

namespace semipic {
namespace {

using detail::Half;

/// Runs over the packed box, with the kinds stacked along y.
template <class M>
struct Pack {
  Layout layout;
  Shape shape;
  FieldView<M> mass;
  PackedMass packed, narrow;
  float to_half_units;

  /// On a CPU, the call for a row's first owned node takes them all. Those before it may wrap around.
  SEMIPIC_HD int nodes_from([[maybe_unused]] int x) const {
#ifdef SEMIPIC_COMPILING_FOR_GPU
    return 1;
#else
    return x < 0 ? 1 : x == 0 ? layout.nodes.x : 0;
#endif
  }

  SEMIPIC_HD void operator()(Int3 point) const {
    const int nodes = nodes_from(point.x - packed.reach.x);
    if (nodes == 0) return;
    const Int3 reach = packed.reach;
    const int kind = point.y % packed.kinds();
    const Int3 distance{kind % (reach.x + 1), kind / (reach.x + 1) % (reach.y + 1),
                        kind / ((reach.x + 1) * (reach.y + 1))};
    const Int3 low = Int3{point.x, point.y / packed.kinds(), point.z} - reach;
    if (packed.places != nullptr && packed.place(low.y, low.z) == 0) return;
    const int node = layout.index(low);
    const std::size_t to = packed.index(low, distance);
    if (packed.kinds() == kinds_of(shape)) return put(mass.block(kind, node), to, nodes);
    for (int x = 0; x < nodes; ++x) merge_aliases(node + x, distance, to + x);
  }

  SEMIPIC_HD void put(const M* __restrict__ blocks, std::size_t to, int nodes) const {
    const auto store = [&](auto* __restrict__ values, const auto& convert) {
      SEMIPIC_UNROLL
      for (int entry = 0; entry < block_entries; ++entry) {
        for (int x = 0; x < nodes; ++x)
          values[to + entry * packed.extent.x + x] = convert(blocks[x * block_entries + entry]);
      }
    };
    store(static_cast<M*>(packed.data), [](M value) { return value; });
    if (narrow.half_unit != 0) {
      store(static_cast<Half*>(narrow.data),
            [&](M value) { return detail::to_half(static_cast<float>(value) * to_half_units); });
    } else if (narrow.data != nullptr) {
      store(static_cast<float*>(narrow.data), [](M value) { return static_cast<float>(value); });
    }
  }

  /// Along a flat axis every distance but 0 stands for two neighbours, and both are the node itself.
  SEMIPIC_HD void merge_aliases(int node, Int3 distance, std::size_t to) const {
    const int reach = reach_of(shape);
    const Int3 last = Int3{reach, reach, reach} - packed.reach;
    M merged[block_entries] = {};
    for (Int3 alias; alias.z <= last.z; ++alias.z) {
      for (alias.y = 0; alias.y <= last.y; ++alias.y) {
        for (alias.x = 0; alias.x <= last.x; ++alias.x) {
          const M count = (alias.x > 0 ? 2 : 1) * (alias.y > 0 ? 2 : 1) * (alias.z > 0 ? 2 : 1);
          const M* block = mass.block(kind_of(shape, distance + alias), node);
          SEMIPIC_UNROLL
          for (int entry = 0; entry < block_entries; ++entry) merged[entry] += count * block[entry];
        }
      }
    }
    put(merged, to, 1);
  }
};

/// Entry xx of a node's own block is a sum of positive terms, one for each particle that touches it.
template <class M>
struct MarkPlasma {
  Layout layout;
  FieldView<M> mass;
  int* marks;

  // Threads race to set a mark, but all to the same value.
  SEMIPIC_HD void operator()(Int3 node) const {
    if (*mass.block(0, layout.index(node)) == 0) return;
    int& row = marks[layout.nodes.x + node.z * layout.nodes.y + node.y];
    if (row == 0) row = 1;
    if (marks[node.x] == 0) marks[node.x] = 1;
  }
};

template <class M>
struct Lump {
  PackedMass mass;
  float scale;
  Planes diagonal, magnitude;
  NodeBox box;

  template <class Site>
  SEMIPIC_HD void operator()(const Site& site) const {
    const PackedMass::Block block = mass.block(site.node, {});
    typename Site::Values on_diagonal, total;
    SEMIPIC_UNROLL
    for (int entry = 0; entry < block_entries; ++entry) {
      if (!box.holds(site.node)) break;
      const auto value = scale * site.load(static_cast<const M*>(mass.data) + block[entry]);
      const auto size = value < 0 ? -value : value;
      total.x += size;
      if (entry % 4 == 0) on_diagonal[entry / 4] = size;
    }
    site.write(diagonal, on_diagonal);
    site.template write<1>(magnitude, total);
  }
};

/// M e at a site.
template <class T, class M>
struct MassProduct {
  PackedMass mass;
  const T* e;

  /// The rows that share a block are visited one after another, so that a GPU finds it in its caches.
  template <class Site>
  SEMIPIC_HD Vec3<typename Site::Value> operator()(const Site& site) const {
    Vec3<typename Site::Value> sum;
    for (int z = 0; z <= mass.reach.z; ++z) {
      for (int y = 0; y <= mass.reach.y; ++y) {
        for (int dz = -z; dz <= z; dz += z == 0 ? 1 : 2 * z) {
          prefetch_next_row(site, y, dz);
          for (int dy = -y; dy <= y; dy += y == 0 ? 1 : 2 * y) add_row(site, dy, dz, sum);
        }
      }
    }
    if constexpr (std::is_same_v<M, Half>) return mass.half_unit * sum;
    return sum;
  }

  /// A CPU does not foresee the many short streams of a row. Together, a row's sites ask for all of the next.
  template <class Site>
  SEMIPIC_HD void prefetch_next_row(const Site& site, int dy, int dz) const {
    if (site.node.y + 1 == site.mesh.nodes.y) return;
    const int per_node = (mass.reach.x + 1) * block_entries;
    site.prefetch(blocks_towards({0, site.node.y + 1, site.node.z}, dy, dz) + site.node.x * per_node,
                  per_node);
  }

  /// The blocks that couple `node` to a neighbouring row.
  SEMIPIC_HD const M* blocks_towards(Int3 node, int dy, int dz) const {
    const Int3 low = node + Int3{0, dy < 0 ? dy : 0, dz < 0 ? dz : 0};
    return static_cast<const M*>(mass.data) + mass.index(low, {0, dy < 0 ? -dy : dy, dz < 0 ? -dz : dz});
  }

  template <class Site, class Sum>
  SEMIPIC_HD void add_row(const Site& site, int dy, int dz, Sum& sum) const {
    const M* row = blocks_towards(site.node, dy, dz);
    const T* field = e + site.row(dy, dz);
    add_block<0>(site, row, field, sum);
    if (mass.reach.x == 0) return;
    add_block<-1>(site, row, field, sum);
    add_block<1>(site, row, field, sum);
    if (mass.reach.x == 1) return;
    add_block<-2>(site, row, field, sum);
    add_block<2>(site, row, field, sum);
  }

  template <int dx, class Site, class Sum>
  SEMIPIC_HD void add_block(const Site& site, const M* row, const T* field, Sum& sum) const {
    const std::ptrdiff_t pitch = mass.extent.x;
    const std::size_t plane = site.mesh.stored();
    const M* block = row + (dx < 0 ? -dx : dx) * block_entries * pitch + (dx < 0 ? dx : 0);
    const Sum neighbour{site.template at<dx>(field), site.template at<dx>(field + plane),
                        site.template at<dx>(field + 2 * plane)};
    SEMIPIC_UNROLL
    for (int i = 0; i < 3; ++i, block += 3 * pitch) {
      sum[i] += dot(Sum{site.load(block), site.load(block + pitch), site.load(block + 2 * pitch)}, neighbour);
    }
  }
};

template <class T, class Current>
struct Apply {
  Vec3<T> curl;
  T plasma;
  Current current;
  const T* e;
  Planes x, y;
  NodeBox box;

  template <class Site>
  SEMIPIC_HD void operator()(const Site& site) const {
    typename Site::Values response;
    if (box.holds(site.node)) response = plasma * current(site);
    const auto sum = response + curl_curl(site, e, curl);
    site.write(y, site.read(x) + site.unless_pinned(sum));
  }
};

template <class Product>
struct Respond {
  Product product;
  Planes current;
  NodeBox box;

  template <class Site>
  SEMIPIC_HD void operator()(const Site& site) const {
    site.write(current, box.holds(site.node) ? site.unless_pinned(product(site)) : typename Site::Values{});
  }
};

/// Calls `body(vector type, product)`. An FP64 matrix only meets FP64 vectors.
template <class Body>
void with_product(const PackedMass& mass, Planes e, const Body& body) {
  if (mass.half_unit != 0) return body(float{}, MassProduct<float, Half>{mass, static_cast<float*>(e.data)});
  if (e.scalar == Scalar::f32)
    return body(float{}, MassProduct<float, float>{mass, static_cast<float*>(e.data)});
  with_scalar(mass.scalar, [&](auto entry) {
    body(double{}, MassProduct<double, decltype(entry)>{mass, static_cast<double*>(e.data)});
  });
}

template <class T, class Current>
void apply_with(Executor& exec, const Sweep& sweep, const Coefficients& k, Current current, Planes e,
                Planes x, Planes y) {
  for_each_site<T>(exec, sweep,
                   Apply<T, Current>{vec_cast<T>(k.curl), static_cast<T>(k.plasma), current,
                                     static_cast<T*>(e.data), x, y, sweep.plasma});
}

struct Kernels final : OperatorKernels {
  void pack(Executor& exec, const Field& mass, Shape shape, const PackedMass& packed) const override {
    pack_with_copy(exec, mass, shape, packed, {});
  }
  void pack_with_copy(Executor& exec, const Field& mass, Shape shape, const PackedMass& packed,
                      const PackedMass& narrow) const override {
    with_scalar(mass.scalar(), [&](auto entry) {
      using M = decltype(entry);
      const float to_half_units = narrow.half_unit != 0 ? 1 / narrow.half_unit : 0;
      const Int3 box{packed.extent.x, packed.extent.y * packed.kinds(), packed.extent.z};
      for_each(exec, box, Pack<M>{mass.layout(), shape, mass.view<M>(), packed, narrow, to_half_units});
    });
  }
  void mark_plasma(Executor& exec, const Field& mass, int* marks) const override {
    with_scalar(mass.scalar(), [&](auto entry) {
      using M = decltype(entry);
      for_each(exec, mass.layout().nodes, MarkPlasma<M>{mass.layout(), mass.view<M>(), marks});
    });
  }
  void lump(Executor& exec, const Mesh& mesh, const PackedMass& mass, double scale,
            Planes plasma) const override {
    lump_within(exec, mesh, {}, mass, scale, plasma);
  }
  void lump_within(Executor& exec, const Mesh& mesh, const NodeBox& box, const PackedMass& mass, double scale,
                   Planes plasma) const override {
    with_scalar(mass.scalar, [&](auto entry) {
      const Planes magnitude{static_cast<float*>(plasma.data) + 3 * mesh.owned(), Scalar::f32};
      for_each_site<float>(exec, {mesh},
                           Lump<decltype(entry)>{mass, static_cast<float>(scale), plasma, magnitude, box});
    });
  }
  void apply(Executor& exec, const Sweep& sweep, const Coefficients& coefficients, const PackedMass& mass,
             Planes e, Planes x, Planes y) const override {
    with_product(mass, e, [&](auto real, auto product) {
      apply_with<decltype(real)>(exec, sweep, coefficients, product, e, x, y);
    });
  }
  void respond(Executor& exec, const Sweep& sweep, const PackedMass& mass, Planes e,
               Planes current) const override {
    with_product(mass, e, [&](auto real, auto product) {
      for_each_site<decltype(real)>(exec, sweep, Respond<decltype(product)>{product, current, sweep.plasma});
    });
  }
  void finish(Executor& exec, const Sweep& sweep, const Coefficients& coefficients,
              const Smoothing& smoothing, Planes current, Planes e, Planes x, Planes y) const override {
    with_scalar(e.scalar, [&](auto real) {
      using T = decltype(real);
      with_filter<T>(smoothing, [&](auto filter) {
        const Filtered<T, decltype(filter)> last_pass{filter, static_cast<T*>(current.data)};
        apply_with<T>(exec, sweep, coefficients, last_pass, e, x, y);
      });
    });
  }
};

}  // namespace

SEMIPIC_EXPORT_KERNELS(OperatorKernels, Kernels)

}  // namespace semipic
