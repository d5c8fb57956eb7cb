// The operator of a SmallSystem, for all the threads of one block to apply together.
#pragma once

#include <cstdint>

#include "lib/core/box.hpp"
#include "lib/exec/warp.hpp"
#include "lib/maxwell/image.hpp"
#include "lib/maxwell/small_system.hpp"
#include "lib/maxwell/stencils.hpp"

namespace semipic::detail {

/// The images of the points along each axis, as offsets into a vector, and the node of each unknown.
struct BlockTables {
  static constexpr int margin = 2;
  struct Point {
    std::int16_t offset;
    std::uint8_t flipped, pinned;
  };
  Point points[most_small_nodes + 2 + 6 * margin];  ///< axis after axis
  std::int16_t nodes[most_small_nodes][3];
};

/// A node, and what a vector without ghosts holds around it.
class Neighbourhood {
 public:
  SEMIPIC_DEVICE Neighbourhood(const Mesh& mesh, const BlockTables& tables, int i)
      : mesh_(mesh),
        points_(tables.points + BlockTables::margin),
        node_{tables.nodes[i][0], tables.nodes[i][1], tables.nodes[i][2]} {}

  SEMIPIC_DEVICE Image image(Int3 step) const {
    const Int3 at = node_ + step;
    const int first_y = mesh_.nodes.x + 2 * BlockTables::margin,
              first_z = first_y + mesh_.nodes.y + 2 * BlockTables::margin;
    const BlockTables::Point x = points_[at.x], y = points_[first_y + at.y], z = points_[first_z + at.z];
    return {x.offset + y.offset + z.offset, x.flipped ^ y.flipped ^ z.flipped,
            x.pinned | y.pinned | z.pinned};
  }

  SEMIPIC_DEVICE Real3 at(const double* vector, Int3 step) const {
    const Image there = image(step);
    const double* value = vector + there.node;
    const int size = mesh_.nodes.x * mesh_.nodes.y * mesh_.nodes.z;
    const Real3 stored{value[0], value[size], value[2 * size]};
    return mesh_.has_ghosts() ? each_times(there.signs<double>(), stored) : stored;
  }

  /// The outermost axis is z.
  template <int axis = 2>
  SEMIPIC_DEVICE auto taps_in(const double* vector, Int3 step = {}) const {
    if constexpr (axis < 0) {
      return at(vector, step);
    } else {
      const auto moved = [&](int by) {
        step[axis] = by;
        return taps_in<axis - 1>(vector, step);
      };
      const auto centre = moved(0);
      if (mesh_.reach[axis] == 0) return taps(centre, centre, centre);
      return taps(moved(-1), centre, moved(1));
    }
  }

  template <class M>
  SEMIPIC_DEVICE Real3 response(const PackedMass& mass, const double* e) const {
    Real3 sum;
    const Int3 reach = mass.reach;
    for (Int3 d = Int3{} - reach; d.z <= reach.z; ++d.z) {
      for (d.y = -reach.y; d.y <= reach.y; ++d.y) {
        for (d.x = -reach.x; d.x <= reach.x; ++d.x) {
          const Int3 down{min(d.x, 0), min(d.y, 0), min(d.z, 0)};
          const PackedMass::Block block = mass.block(node_ + down, d - down - down);
          const Real3 there = at(e, d);
          SEMIPIC_UNROLL
          for (int entry = 0; entry < block_entries; ++entry)
            sum[entry / 3] += static_cast<const M*>(mass.data)[block[entry]] * there[entry % 3];
        }
      }
    }
    return sum;
  }

 private:
  const Mesh& mesh_;
  const BlockTables::Point* points_;
  Int3 node_;
};

template <int c>
SEMIPIC_DEVICE double component_of(const Real3& v) {
  return v[c];
}
template <int c, class V>
SEMIPIC_DEVICE auto component_of(const Taps<V>& t) {
  return Taps<decltype(component_of<c>(t.centre))>{component_of<c>(t.centre), component_of<c>(t.sides),
                                                   component_of<c>(t.rise)};
}

SEMIPIC_DEVICE Real3 smoothed(const Smoothing& smoothing, const Taps<Taps<Taps<Real3>>>& t) {
  if (smoothing.stencil == 27) return 1.0 / 64 * binomial(binomial(binomial(t)));
  return smoothing.alpha * t.centre.centre.centre +
         (1 - smoothing.alpha) / 6 * (t.centre.centre.sides + t.centre.sides.centre + t.sides.centre.centre);
}

/// M is the type of the mass matrix.
template <int threads, class M>
class BlockOperator {
 public:
  SEMIPIC_DEVICE explicit BlockOperator(const SmallSystem& a)
      : a_(a), nodes_(static_cast<int>(a.mesh.owned())) {
    __shared__ BlockTables tables;
    tables_ = &tables;
    int first = 0, stride = 1;
    SEMIPIC_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      const int count = a.mesh.nodes[axis] + 2 * BlockTables::margin;
      for (int i = static_cast<int>(threadIdx.x); i < count; i += threads) {
        const Image image = mirrored(a.mesh, axis).image(i - BlockTables::margin);
        tables.points[first + i] = {static_cast<std::int16_t>(image.node * stride),
                                    static_cast<std::uint8_t>(image.flipped),
                                    static_cast<std::uint8_t>(image.pinned)};
      }
      for (int i = static_cast<int>(threadIdx.x); i < nodes_; i += threads)
        tables.nodes[i][axis] = static_cast<std::int16_t>(point_at(i, a.mesh.nodes)[axis]);
      first += count;
      stride *= a.mesh.nodes[axis];
    }
    __syncthreads();
  }

  /// y = A x. The block must have met since x was written, and has met when this returns.
  SEMIPIC_DEVICE void apply(const double* x, double* y) const {
    const int passes = a_.smoothing.passes;
    // The passes, M, and the passes again. The last stage also takes the curls.
    const double* from = x;
    for (int stage = 0; stage <= 2 * passes; ++stage) {
      double* to = stage == 2 * passes ? y : stage % 2 == 0 ? a_.scratch : a_.more_scratch;
      for (int i = static_cast<int>(threadIdx.x); i < nodes_; i += threads) {
        const Neighbourhood around(a_.mesh, *tables_, i);
        Real3 v = stage == passes ? around.response<M>(a_.mass, from)
                                  : smoothed(a_.smoothing, around.taps_in(from));
        if (to == y) {
          const Real3 sum = a_.coefficients.plasma * v + curls(around.taps_in(x));
          v = Real3{x[i], x[nodes_ + i], x[2 * nodes_ + i]} +
              each_times(around.image({}).signs<double>(), sum);
        }
        to[i] = v.x, to[nodes_ + i] = v.y, to[2 * nodes_ + i] = v.z;
      }
      __syncthreads();
      from = to;
    }
  }

 private:
  SEMIPIC_DEVICE Real3 curls(const Taps<Taps<Taps<Real3>>>& e) const {
    const Real3 k = a_.coefficients.curl;
    return curl_curl_of<0>(component_of<0>(e), k) + curl_curl_of<1>(component_of<1>(e), k) +
           curl_curl_of<2>(component_of<2>(e), k);
  }

  const SmallSystem& a_;
  int nodes_;
  const BlockTables* tables_;
};

}  // namespace semipic::detail
