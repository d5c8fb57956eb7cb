// `deposit=stream` on a GPU. Each warp takes an equal share of the sorted slots, whatever cells they lie in. It
// fetches their particles from where the sort says they are, writes them in place, and deposits them.
//
// The arithmetic is FP64 on every level, so the stored types are a matter of run time and not of the kernel.
#include <cstdlib>

#include "lib/exec/dispatch.hpp"
#include "strategies/deposit/deposits.hpp"
#include "strategies/deposit/stream/sliding_sums.hpp"

namespace semipic::stream {
namespace {

/// With more species than this, the totals take a pass of their own.
constexpr int most_measured_species = 8;

SEMIPIC_DEVICE void prefetch([[maybe_unused]] const void* address) {
#if !defined(__HIPCC__) && !defined(SEMIPIC_EMULATED_LANES)
  asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
#endif
}

/// The store's columns, of either type.
struct AnyColumns {
  void *offset[3], *velocity[3];
  double* charge;
  std::uint64_t* id;
  Bin* key;

  AnyColumns(const Particles& p, std::ptrdiff_t shift)
      : charge(p.charge.data() + shift), id(p.id.data() + shift), key(p.key.data() + shift) {
    const auto shifted = [&](const RealArray& column) {
      return column.bytes().data() + shift * static_cast<std::ptrdiff_t>(size_of(column.scalar()));
    };
    for (int axis = 0; axis < 3; ++axis) {
      offset[axis] = shifted(p.offset[axis]);
      velocity[axis] = shifted(p.velocity[axis]);
    }
  }

  template <class X, class V>
  SEMIPIC_DEVICE Columns<X, V> as() const {
    return {static_cast<X*>(offset[0]), static_cast<X*>(offset[1]), static_cast<X*>(offset[2]),
            static_cast<V*>(velocity[0]), static_cast<V*>(velocity[1]), static_cast<V*>(velocity[2]), charge, id};
  }
};

/// A particle as it is stored.
struct Taken {
  Real3 offset, velocity;
  double charge = 0;
  Bin key = 0;
};

struct Stream {
  LiveAxes axes;
  AnyColumns from, to;
  bool single_offset, single_velocity, single_field;
  const Slot* source;  ///< null if the particles are in place
  Landing landing;
  Vec3<const double*> b;
  Vec3<const float*> single_b;
  const double* betas;
  double inverse_volume;
  MeshSinks sinks;
  Slot share = 0;
  bool calls_ahead = std::getenv("TUNE_AHEAD") != nullptr;

  Stream(const Context& context, const Particles& particles, const Moves& moves, const Field& b_node)
      : axes(particles.grid(), context.layout()),
        from(particles, moves.shift),
        to(particles, 0),
        single_offset(particles.offset[0].scalar() == Scalar::f32),
        single_velocity(particles.velocity[0].scalar() == Scalar::f32),
        single_field(b_node.scalar() == Scalar::f32),
        source(moves.source),
        landing(moves.landing),
        betas(particles.betas()),
        inverse_volume(1 / context.problem().grid.cell_volume()) {
    if (single_field) {
      single_b = vector_planes<float>(b_node);
    } else {
      b = vector_planes<double>(b_node);
    }
  }

  SEMIPIC_DEVICE Slot source_of(Slot slot) const { return source != nullptr ? source[slot] : slot; }

  /// Reads an old slot, and fills `slot` with it unless that is `no_bin`.
  SEMIPIC_DEVICE Taken take(Slot old_slot, Slot slot) const {
    if (single_velocity) return take_as<float, float>(old_slot, slot);
    return single_offset ? take_as<float, double>(old_slot, slot) : take_as<double, double>(old_slot, slot);
  }

  template <class X, class V>
  SEMIPIC_DEVICE Taken take_as(Slot old_slot, Slot slot) const {
    const Columns<X, V> old = from.as<X, V>(), fresh = to.as<X, V>();
    const Bin key = from.key[old_slot];
    const Vec3<X> stored = old.offset(old_slot);
    const Vec3<V> v = old.velocity(old_slot);
    const double charge = old.charge[old_slot];
    const std::uint64_t id = slot != no_bin ? old.id[old_slot] : 0;
    const Vec3<X> s = landing.of(old_slot, stored, v);
    if (slot != no_bin) {
      fresh.set_offset(slot, s);
      fresh.set_velocity(slot, v);
      fresh.charge[slot] = charge;
      fresh.id[slot] = id;
      to.key[slot] = key;
    }
    return {vec_cast<double>(s), vec_cast<double>(v), charge, key};
  }

  /// Starts an old slot on its way to the L2 cache.
  SEMIPIC_DEVICE void call_for(Slot old_slot) const {
    const auto call = [&](const void* column, bool single) {
      prefetch(static_cast<const char*>(column) + std::size_t{old_slot} * (single ? 4U : 8U));
    };
    call(from.key, true);
#pragma unroll
    for (int axis = 0; axis < 3; ++axis) call(from.offset[axis], single_offset), call(from.velocity[axis], single_velocity);
    call(from.charge, false);
    if (source != nullptr) call(from.id, false);
  }
};

template <Shape shape, int dims>
struct Tuning {
  static constexpr bool large = shape == Shape::tsc && dims > 1;
  static constexpr int threads = 64;
  /// Measured on an H100: TSC in 3D needs nearly all 255 registers, and the others fit in 128.
  static constexpr int blocks = shape == Shape::tsc && dims == 3 ? 4 : large ? 6 : 8;
  static constexpr int warps = threads / warp::size;
};

/// Serves the slots [first, end). `energy` takes each share's sums of q v^2, unless it is null.
template <Shape shape, int dims>
__global__ void __launch_bounds__(Tuning<shape, dims>::threads, warp::resident_blocks(Tuning<shape, dims>::blocks))
    stream_shares(Stream stream, Slot first, Slot end, double* energy) {
  using Sums = SlidingSums<shape, dims>;
  constexpr int warps = Tuning<shape, dims>::warps;
  struct Shared {
    typename Sums::Shared sums;
    double energy[most_measured_species][warp::size];
  };
  __shared__ Shared by_warp[warps];
  Shared& shared = by_warp[warp::index_in_block()];
  const LiveAxes& axes = stream.axes;
  const int lane = warp::lane();
  const unsigned share = blockIdx.x * warps + warp::index_in_block();
  if (std::size_t{share} * stream.share >= end - first) return;
  first += share * stream.share;
  end = first + min(end - first, stream.share);

  // Lanes past the end repeat the last particle, and are left out of every sum.
  Slot next = stream.source_of(min(first + lane, end - 1));
  Slot after_next = stream.source_of(min(first + warp::size + lane, end - 1));
#pragma unroll
  for (int s = 0; s < most_measured_species; ++s) shared.energy[s][lane] = 0;
  Sums sums(shared.sums);
  Bin open = no_bin;  // the cell that the sums have reached

  for (Slot base = first; base < end; base += warp::size) {
    const int count = static_cast<int>(min(end - base, Slot{warp::size}));
    const Taken p = stream.take(next, stream.source != nullptr && lane < count ? base + lane : no_bin);
    next = after_next;
    after_next = stream.source_of(min(base + 2 * warp::size + lane, end - 1));
    if (stream.calls_ahead) stream.call_for(next);

    const Bin number = axes.by_species.into(p.key);
    const Bin species = p.key - number * axes.species;
    const double beta = stream.betas[species];
    const Int3 cell = axes.cell_at<dims>(number);
    const Real3 offset = axes.ordered<dims>(p.offset);
    const LiveSupport<shape, dims, double> support(axes, cell, offset);
    const Real3 b = stream.single_field ? support.gather(stream.single_b) : support.gather(stream.b);
    if (energy != nullptr && lane < count) shared.energy[species][lane] += Mover<double>::energy(p.charge, p.velocity);
    const double density = p.charge * stream.inverse_volume;
    const auto rotated = Mover<double>::respond(density, p.velocity, beta, b);
    Response<double> response{density, rotated.tensor, rotated.vector()};
#pragma unroll
    for (double& entry : response.mass.entry) entry *= beta;
    sums.stage(cell.x, support.w[0], centred<double>(offset), response);
    warp::sync();

    const bool last = base + warp::size >= end;
    for (int from = 0; from < count || (last && open != no_bin);) {
      const Bin reached = from < count ? warp::from_lane(number, from) : no_bin;
      if (reached != open && open != no_bin) {
        const Int3 left = axes.cell_at<dims>(open);
        const bool same_row = reached - open < static_cast<Bin>(axes.cells.x - left.x) && reached != no_bin;
        sums.leave(left, same_row ? static_cast<int>(reached - open) : support_of(shape), axes, stream.sinks);
      }
      open = reached;
      if (from == count) break;
      const int to = min(warp::count(warp::ballot(number <= reached)), count);
      sums.add(from, to);
      from = to;
    }
    warp::sync();
  }

  if (energy == nullptr) return;
#pragma unroll 1
  for (unsigned s = 0; s < axes.species; ++s) {
    const double total = warp::sum(shared.energy[s][lane]);
    if (lane == 0) energy[share * axes.species + s] = total;
  }
}

/// Shares that fill the card a whole number of times in a wave. A cell that two of them cut is flushed twice,
/// so they are long.
Slot share_size(Slot wave, int resident_warps) {
  const Slot long_enough = std::getenv("TUNE_SHARE") ? std::atoi(std::getenv("TUNE_SHARE")) : 1024;
  const std::size_t shares = std::size_t{std::max<Slot>(wave / resident_warps / long_enough, 1)} * resident_warps;
  return static_cast<Slot>(gpu::blocks_for(wave, shares * warp::size) * warp::size);
}

/// Returns the number of shares in `energy`. The shares do not depend on whether the particles move.
template <Shape shape, int dims>
std::size_t launch_waves(Stream& stream, const Particles& particles, const Moves& moves, Array<double>* energy) {
  using Tuned = Tuning<shape, dims>;
  const Slot wave = particles.wave();
  stream.share = share_size(wave, particles.exec().processors() * Tuned::blocks * Tuned::warps);
  const auto shares_before = [&](Slot slot) {
    return slot / wave * gpu::blocks_for(wave, stream.share) + gpu::blocks_for(slot % wave, stream.share);
  };
  const std::size_t measured = energy != nullptr ? shares_before(particles.binned) : 0;
  if (energy != nullptr) energy->reserve(measured * stream.axes.species);
  moves.for_each_wave(particles, [&](Slot first, Slot end) {
    double* sums = energy != nullptr ? energy->data() + shares_before(first) * stream.axes.species : nullptr;
    gpu::launch(particles.exec(), stream_shares<shape, dims>,
                gpu::blocks_for(end - first, std::size_t{stream.share} * Tuned::warps), Tuned::threads, stream, first, end, sums);
  });
  return measured;
}

class StreamDeposit final : public MovingDeposit {
 public:
  void add(const Context& context, const Particles& particles, const Selection& selection, const Field& b_node,
           Moments& moments) override {
    if (selection.skip != nullptr || particles.storage() != Storage::list)
      throw std::logic_error("deposit=stream takes the whole of a sorted list");
    if (particles.binned > 0) run(context, particles, {.old_size = particles.binned}, b_node, moments, nullptr);
  }

  void move_and_add(const Context& context, Particles& particles, const std::optional<Moves>& moves,
                    const Field& b_node, Moments& moments) override {
    const bool measures = particles.grid().species <= most_measured_species;
    particles.shares_measured = run(context, particles, moves.value_or(Moves{.old_size = particles.size}), b_node, moments, measures ? &particles.share_energy : nullptr);
  }

 private:
  std::size_t run(const Context& context, const Particles& particles, const Moves& moves, const Field& b_node,
                  Moments& moments, Array<double>* energy) {
    Stream stream(context, particles, moves, b_node);
    stream.sinks = {moments.mass.scalar() == Scalar::f32 ? MeshSinks::Type::f32 : MeshSinks::Type::f64, moments.mass.bytes().data(),
 moments.current.bytes().data(), context.layout().size()};
    if (context.repeatable()) stream.sinks = integers_.open(context, particles, moves, moments);
    std::size_t measured = 0;
    with_shape(context.problem().shape, [&]<class S>(S) {
      with_dims(stream.axes, [&]<class D>(D) { measured = launch_waves<S::value, D::value>(stream, particles, moves, energy); });
    });
    if (context.repeatable()) integers_.close(context.exec(), stream.sinks, moments);
    return measured;
  }

  IntegerSums integers_;
};

}  // namespace
}  // namespace semipic::stream

namespace semipic {

std::unique_ptr<MovingDeposit> make_stream_gpu() { return std::make_unique<stream::StreamDeposit>(); }

}  // namespace semipic
