// A few lanes share each part, so that they read whole sectors and still sum several particles each.
#include "lib/exec/for_each.hpp"
#include "lib/particles/centre_sums.hpp"

namespace semipic::detail {
namespace {

constexpr int threads = 128;

/// A lane asks for this many particles before it waits for the first.
constexpr Slot at_once = 4;

template <Shape shape, int dims, class X>
__global__ void __launch_bounds__(threads) sum_parts(ChargeSource<X> source, PartsView parts, int lane_bits) {
  const std::size_t thread = std::size_t{blockIdx.x} * threads + threadIdx.x;
  const Slot lanes = Slot{1} << lane_bits, lane = threadIdx.x % lanes;
  const std::size_t part = thread >> lane_bits;
  CentreSums<shape, dims> sums;
  if (part < parts.count) {
    for_each_share(source, parts, static_cast<Slot>(part), [&](Slot first, Slot end, bool electron) {
#pragma unroll 1
      for (Slot i = first + lane; i < end; i += at_once * lanes) {
        Real3 offset[at_once];
        double charge[at_once];
#pragma unroll
        for (Slot n = 0; n < at_once; ++n) {
          const Slot slot = min(i + n * lanes, end - 1);
          offset[n] = source.template offset_of<dims>(slot);
          charge[n] = source.charge[slot];
        }
#pragma unroll
        for (Slot n = 0; n < at_once; ++n) sums.add(i + n * lanes < end ? charge[n] : 0, offset[n], electron);
      }
    });
  }
#pragma unroll 1
  for (int bit = 0; bit < lane_bits; ++bit)
    sums.for_each([&](int /*number*/, double& sum) { sum += warp::from_xor(sum, 1 << bit); });
  if (part >= parts.count || lane != 0) return;
  sums.for_each([&](int number, double sum) { parts.sums[number * std::size_t{parts.count} + part] = sum; });
}

}  // namespace

void sum_parts_on_gpu(const Problem& problem, const Particles& particles, const Layout& layout,
                      const PartsView& parts) {
  const std::size_t per_share = particles.size / parts.count / particles.grid().species;
  const int lane_bits = per_share >= 1024 ? 5 : per_share >= 192 ? 4 : per_share >= 48 ? 3 : 2;
  with_charge_source(problem, particles, layout,
                     [&]<class S, class D, class X>(S, D, ChargeSource<X> source) {
                       gpu::launch(particles.exec(), sum_parts<S::value, D::value, X>,
                                   gpu::blocks_for(std::size_t{parts.count} << lane_bits, threads), threads,
                                   source, parts, lane_bits);
                     });
}

}  // namespace semipic::detail
