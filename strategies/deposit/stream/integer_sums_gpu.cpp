// The sums of a repeatable run. Warps reach a node in no fixed order, and floating-point additions round
// differently in each order. Integer additions do not, so the mesh is summed in fixed point. The unit must be
// known beforehand: it is 2^-62 of a bound on any node's sum, which a pass over the particles finds.
#include <algorithm>
#include <bit>
#include <cmath>

#include "lib/data/live_axes.hpp"
#include "lib/diagnostics/species_reader.hpp"
#include "lib/exec/dispatch.hpp"
#include "strategies/deposit/stream/mesh_sink.hpp"

namespace semipic::stream {
namespace {

/// What is kept of each species. A charge or a current is kept as the upper half of its bits.
/// Magnitudes are ordered as their bits are, so an integer maximum finds the largest.
enum Largest { largest_charge, largest_current, largest_bin, largest_count };

SEMIPIC_DEVICE void raise(std::uint32_t* largest, std::uint32_t value) {
  if (value > *largest) atomicMax(largest, value);
}
SEMIPIC_DEVICE std::uint32_t upper_half(double value) {
  return static_cast<std::uint32_t>(static_cast<std::uint64_t>(__double_as_longlong(fabs(value))) >> 32);
}
double bound_of(std::uint32_t upper_half) {
  return std::bit_cast<double>((std::uint64_t{upper_half} + 1) << 32);
}

constexpr int per_thread = 4;

__global__ void __launch_bounds__(loop_threads)
    find_largest(LiveAxes axes, AnyVectors velocity, const double* charge, const Bin* key,
                 std::ptrdiff_t shift, Slot size, std::uint32_t* largest) {
  Bin bins[per_thread];
  double charges[per_thread], speeds[per_thread];
#pragma unroll
  for (int n = 0; n < per_thread; ++n) {
    const std::size_t wanted = (std::size_t{blockIdx.x} * per_thread + n) * loop_threads + threadIdx.x;
    const Slot i = wanted < size ? static_cast<Slot>(wanted) : size - 1;
    const Real3 v = velocity[i];
    bins[n] = key[i + shift];
    charges[n] = charge[i + shift];
    speeds[n] = fabs(v.x) + fabs(v.y) + fabs(v.z);
  }
#pragma unroll
  for (int n = 0; n < per_thread; ++n) {
    if (bins[n] == no_bin) continue;
    std::uint32_t* own = largest + (bins[n] - axes.by_species.into(bins[n]) * axes.species) * largest_count;
    raise(own + largest_charge, upper_half(charges[n]));
    raise(own + largest_current, upper_half(charges[n] * speeds[n]));
  }
}

__global__ void __launch_bounds__(loop_threads)
    find_largest_bin(LiveAxes axes, const Slot* count, Bin bins, std::uint32_t* largest) {
  const Bin bin = blockIdx.x * loop_threads + threadIdx.x;
  if (bin < bins)
    raise(largest + (bin - axes.by_species.into(bin) * axes.species) * largest_count + largest_bin,
          count[bin]);
}

/// A power of two, so that scaling rounds nothing. Particles that are not finite stop the run by their
/// energy.
double scale_for(double bound) {
  constexpr int bits = 62, most = 1000;
  int exponent = 0;
  std::frexp(bound, &exponent);
  return std::isfinite(bound) ? std::ldexp(1.0, std::min(bits - exponent, most)) : 1;
}

template <class T>
struct Empty {
  std::int64_t* integers;
  T* values;
  double unit;
  std::size_t size;

  std::size_t threads() const { return gpu::blocks_for(size, per_thread * loop_threads) * loop_threads; }

  SEMIPIC_HD void operator()(std::size_t thread) const {
    const std::size_t first = thread / loop_threads * (per_thread * loop_threads) + thread % loop_threads;
    std::int64_t sums[per_thread];
    T old[per_thread];
    SEMIPIC_UNROLL
    for (int n = 0; n < per_thread; ++n)
      sums[n] = first + n * loop_threads < size ? integers[first + n * loop_threads] : 0;
    SEMIPIC_UNROLL
    for (int n = 0; n < per_thread; ++n) old[n] = sums[n] != 0 ? values[first + n * loop_threads] : 0;
    SEMIPIC_UNROLL
    for (int n = 0; n < per_thread; ++n) {
      if (sums[n] == 0) continue;
      values[first + n * loop_threads] = old[n] + static_cast<T>(static_cast<double>(sums[n]) * unit);
      integers[first + n * loop_threads] = 0;
    }
  }
};

void empty_into(Executor& exec, Field& field, std::int64_t* integers, std::size_t first, std::size_t size,
                double scale) {
  with_scalar(field.scalar(), [&]<class T>(T) {
    const Empty<T> body{integers + first, field.view<T>().data + first, 1 / scale, size};
    for_each(exec, body.threads(), body);
  });
}

void provide(Executor& exec, Array<std::int64_t>& integers, const Field& field) {
  if (integers.size() > 0) return;
  integers = Array<std::int64_t>(exec, field.bytes().size() / size_of(field.scalar()));
  integers.zero();
}

}  // namespace

MeshSinks IntegerSums::open(const Context& context, const Particles& particles, const Moves& moves,
                            const Moments& moments) {
  Executor& exec = context.exec();
  const Problem& problem = context.problem();
  provide(exec, mass_, moments.mass);
  provide(exec, current_, moments.current);
  if (largest_.size() == 0) largest_ = Array<std::uint32_t>(exec, largest_count * problem.species.size());
  largest_.zero();

  const LiveAxes axes(particles.grid(), context.layout());
  const auto old = [&](const RealArray& column) {
    return column.bytes().data() + moves.shift * static_cast<std::ptrdiff_t>(size_of(column.scalar()));
  };
  const auto& v = particles.velocity;
  gpu::launch(exec, find_largest, gpu::blocks_for(moves.old_size, per_thread * loop_threads), loop_threads,
              axes, AnyVectors{old(v[0]), old(v[1]), old(v[2]), v[0].scalar() == Scalar::f32},
              particles.charge.data(), particles.key.data(), moves.shift, moves.old_size, largest_.data());
  const Bin bins = particles.grid().bin_count();
  gpu::launch(exec, find_largest_bin, gpu::blocks_for(bins, loop_threads), loop_threads, axes,
              particles.count.data(), bins, largest_.data());

  // No entry of alpha exceeds 1, and along an axis a node's largest weights in its cells add up to 2 or less.
  const std::vector<std::uint32_t> largest = largest_.download();
  const double per_particle = std::ldexp(1 / problem.grid.cell_volume(), axes.dims);
  double mass = 0, current = 0, charge = 0;
  for (std::size_t s = 0; s < problem.species.size(); ++s) {
    const std::uint32_t* own = &largest[s * largest_count];
    const double density = per_particle * own[largest_bin] * bound_of(own[largest_charge]);
    charge += density;
    mass += density * std::abs(problem.species[s].charge_to_mass) * problem.dt / 2;
    current += per_particle * own[largest_bin] * bound_of(own[largest_current]);
  }
  return {MeshSinks::Type::integer, mass_.data(),       current_.data(),  context.layout().size(),
          scale_for(mass),          scale_for(current), scale_for(charge)};
}

void IntegerSums::close(Executor& exec, const MeshSinks& sinks, Moments& moments) {
  const std::size_t flow = charge_plane * sinks.points;
  empty_into(exec, moments.mass, mass_.data(), 0, mass_.size(), sinks.mass_scale);
  empty_into(exec, moments.current, current_.data(), 0, flow, sinks.current_scale);
  empty_into(exec, moments.current, current_.data(), flow, sinks.points, sinks.charge_scale);
}

}  // namespace semipic::stream
