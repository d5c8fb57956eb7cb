#include "lib/exec/dispatch.hpp"
#include "lib/exec/for_each.hpp"
#include "lib/exec/quick_reciprocal.hpp"
#include "strategies/preconditioner/modes.hpp"

namespace semipic {
namespace {

using namespace detail;

/// A block couples two neighbours along each axis on which its distance is not 0.
template <class M>
struct SumRows {
  RowSums job;

  /// The planes of each distance along the kept axis are stacked along z.
  SEMIPIC_HD void operator()(Int3 point) const {
    const PackedMass& mass = job.mass;
    const int kept = point.z / job.count.z;
    Int3 low{point.x * job.stride.x, point.y * job.stride.y, point.z % job.count.z * job.stride.z};
    Int3 first, last = mass.reach;
    SEMIPIC_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      if (axis != job.kept_axis) continue;
      low[axis] -= mass.reach[axis];
      first[axis] = last[axis] = kept;
    }
    float sums[block_entries] = {};
    for (Int3 d = first; d.z <= last.z; ++d.z) {
      for (d.y = first.y; d.y <= last.y; ++d.y) {
        for (d.x = first.x; d.x <= last.x; ++d.x) {
          const float pairs = (d.x > first.x ? 2 : 1) * (d.y > first.y ? 2 : 1) * (d.z > first.z ? 2 : 1);
          const PackedMass::Block block = mass.block(low, d);
          SEMIPIC_UNROLL
          for (int entry = 0; entry < block_entries; ++entry)
            sums[entry] += pairs * static_cast<float>(static_cast<const M*>(mass.data)[block[entry]]);
        }
      }
    }
    const auto size = static_cast<std::size_t>(product(job.count));
    float* to = job.sums + kept * block_entries * size +
                (point.z % job.count.z * job.count.y + point.y) * job.count.x + point.x;
    SEMIPIC_UNROLL
    for (int entry = 0; entry < block_entries; ++entry) to[entry * size] = job.plasma * sums[entry];
  }
};

template <class V>
SEMIPIC_HD V power(V base, int exponent) {
  V result = V{} + 1;
  for (; exponent > 0; exponent /= 2, base *= base) {
    if (exponent % 2 == 1) result *= base;
  }
  return result;
}

/// The matrix is D - g g', with D = (1 + g.g) I + s^2 w T. D is the same for every kind of wave, and the
/// inverse follows from its own by the formula of Sherman and Morrison. V holds the neighbouring modes along
/// x.
template <int periodic, class V>
struct SolveModes {
  // NOLINTNEXTLINE(bugprone-sizeof-expression): V may be float
  static constexpr int lanes = sizeof(V) / sizeof(float);
  ModeSolve job;

  static SEMIPIC_HD V load(const float* from) {
    V value;
    __builtin_memcpy(&value, from, sizeof value);
    return value;
  }

  SEMIPIC_HD void operator()(Int3 point) const {
    if (job.skip != nullptr && *job.skip != 0) return;
    const Spectrum& spectrum = job.spectrum;
    point.x *= lanes;
    Int3 mode;
    int segment = 0, segments = 1, first = 0;
    SEMIPIC_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      const Waves& waves = spectrum.waves[axis];
      const int own = waves.segments > 1 ? point[axis] / waves.modes : 0;
      mode[axis] = point[axis] - own * waves.modes;
      first += (own * waves.parts * waves.modes + mode[axis]) * spectrum.stride[axis];
      segment += own * segments;
      segments *= waves.segments;
    }
    const auto along = [&](Spectrum::Column column) {
      return Vec3<V>{load(spectrum.column(0, column) + mode.x), V{} + spectrum.column(1, column)[mode.y],
                     V{} + spectrum.column(2, column)[mode.z]};
    };
    const Vec3<V> s = along(Spectrum::sine), c = along(Spectrum::cosine), w = along(Spectrum::shape),
                  f = along(Spectrum::filter);
    const Vec3<V> g{job.curl.x * s.x * c.y * c.z, job.curl.y * c.x * s.y * c.z, job.curl.z * c.x * c.y * s.z};
    const V filter = job.smoothing.stencil == 27 ? f.x * f.y * f.z : f.x + f.y + f.z;
    const V share = w.x * w.y * w.z * power(filter * filter, job.smoothing.passes);

    // D is divided by 1 + g.g.
    const V scale = quick_reciprocal(1 + dot(g, g));
    Vec3<Vec3<V>> d;
    SEMIPIC_UNROLL
    for (int entry = 0; entry < block_entries; ++entry) {
      const float t = (spectrum.coupled >> entry & 1) != 0 ? job.tensor[entry * segments + segment] : 0;
      d[entry / 3][entry % 3] = t * (scale * share) + (entry % 4 == 0 ? 1.0F : 0.0F);
    }
    const Vec3<V> yz = cross(d.y, d.z);
    const V factor = scale * quick_reciprocal(dot(d.x, yz));
    const Vec3<Vec3<V>> inverse{factor * yz, factor * cross(d.z, d.x),
                                factor * cross(d.x, d.y)};  // by columns
    const auto divided = [&](const Vec3<V>& u) {
      return u.x * inverse.x + u.y * inverse.y + u.z * inverse.z;
    };

    float* values = job.values + first;
    Vec3<Amplitudes<periodic, V>> e;
    SEMIPIC_UNROLL
    for (int i = 0; i < 3; ++i) e[i].read(spectrum, i, [&](int at) { return load(values + at); });
    SEMIPIC_UNROLL
    for (int n = 0; n < e.x.kinds; ++n) {
      const Vec3<V> k{g.x, spectrum.direction(n, 1) * g.y, spectrum.direction(n, 2) * g.z};
      const Vec3<V> towards = divided(k);
      const V gain = quick_reciprocal(1 - dot(k, towards));
      Vec3<V> re = divided({e.x.kind[n].re, e.y.kind[n].re, e.z.kind[n].re});
      Vec3<V> im = divided({e.x.kind[n].im, e.y.kind[n].im, e.z.kind[n].im});
      re = re + gain * dot(k, re) * towards;
      im = im + gain * dot(k, im) * towards;
      SEMIPIC_UNROLL
      for (int i = 0; i < 3; ++i) e[i].kind[n] = {re[i], im[i]};
    }
    SEMIPIC_UNROLL
    for (int i = 0; i < 3; ++i)
      e[i].write(spectrum, i, [&](int at, V value) { __builtin_memcpy(values + at, &value, sizeof value); });
  }
};

template <class V>
void solve_with(Executor& exec, const ModeSolve& job) {
  const auto count = [&](int axis) {
    return job.spectrum.waves[axis].segments * job.spectrum.waves[axis].modes;
  };
  const Int3 box{count(0) / SolveModes<0, V>::lanes, count(1), count(2)};
  with_periodic_count<3>(job.spectrum, [&](auto periodic) {
    for_each(exec, box, SolveModes<decltype(periodic)::value, V>{job});
  });
}

struct Kernels final : ModeKernels {
  void sum_rows(Executor& exec, const RowSums& job) const override {
    const int distances = job.kept_axis < 0 ? 1 : job.mass.reach[job.kept_axis] + 1;
    with_scalar(job.mass.scalar, [&](auto entry) {
      for_each(exec, Int3{job.count.x, job.count.y, job.count.z * distances}, SumRows<decltype(entry)>{job});
    });
  }
  void solve(Executor& exec, const ModeSolve& job) const override {
#ifndef SEMIPIC_COMPILING_FOR_GPU
    using Four [[gnu::vector_size(16)]] = float;
    using Eight [[gnu::vector_size(32)]] = float;
    if (job.spectrum.waves.x.modes % 8 == 0) return solve_with<Eight>(exec, job);
    if (job.spectrum.waves.x.modes % 4 == 0) return solve_with<Four>(exec, job);
#endif
    solve_with<float>(exec, job);
  }
};

}  // namespace

SEMIPIC_EXPORT_KERNELS(detail::ModeKernels, Kernels)

}  // namespace semipic
