// `deposit=stream` on a GPU. Each warp takes an equal share of the sorted slots, whatever cells they lie in.
// It fetches their particles from where the sort says they are, writes them in place, and deposits them.
//
// The arithmetic is FP64 on every level, so the stored types are a matter of run time and not of the kernel.
#include "lib/exec/dispatch.hpp"
#include "lib/exec/early_launch.hpp"
#include "strategies/deposit/deposits.hpp"
#include "strategies/deposit/stream/sliding_sums.hpp"
#include "strategies/frames/gpu/row_window.hpp"

namespace semipic::stream {
namespace {

/// With more species than this, the totals take a pass of their own.
constexpr int most_measured_species = 8;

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
};

/// The bits of a number of either type. To convert it at once would be to wait for its load.
struct Bits {
  std::uint64_t bits;

  template <class T>
  SEMIPIC_DEVICE void load(const void* column, Slot slot) {
    bits = static_cast<const std::conditional_t<sizeof(T) == sizeof(float), std::uint32_t, std::uint64_t>*>(
        column)[slot];
  }
  template <class T>
  SEMIPIC_DEVICE T as() const {
    if constexpr (sizeof(T) == sizeof(float)) {
      return __int_as_float(static_cast<int>(bits));
    } else {
      return __longlong_as_double(static_cast<long long>(bits));
    }
  }
};

/// A particle on its way from memory.
struct Fetched {
  Bits offset[3], velocity[3];
  double charge;
  std::uint64_t id;
  Bin key;
  Slot old_slot;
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
  bool single_offset, single_velocity;
  const Slot* source;  ///< null if the particles are in place
  Landing landing;
  AnyVectorFields<2> b_and_e;  ///< the second is null without relativity
  const double* betas;
  double inverse_volume;
  MeshSinks sinks;

  Stream(const Context& context, const Particles& particles, const Moves& moves, const Field& b_node)
      : axes(particles.grid(), context.layout()),
        from(particles, moves.shift),
        to(particles, 0),
        single_offset(particles.offset[0].scalar() == Scalar::f32),
        single_velocity(particles.velocity[0].scalar() == Scalar::f32),
        source(moves.source),
        landing(moves.landing),
        b_and_e(b_node),
        betas(particles.betas()),
        inverse_volume(1 / context.problem().grid.cell_volume()) {
    b_and_e.data[1] = starting_e<double>(b_node).data;
  }

  SEMIPIC_DEVICE Slot source_of(Slot slot) const { return source != nullptr ? source[slot] : slot; }

  /// Calls `body` with a number of the offsets' type and one of the velocities'.
  template <class Body>
  SEMIPIC_DEVICE auto with_types(const Body& body) const {
    if (single_velocity) return body(float{}, float{});
    return single_offset ? body(float{}, double{}) : body(double{}, double{});
  }

  SEMIPIC_DEVICE void fetch(Fetched& p, Slot old_slot) const {
    p.old_slot = old_slot;
    p.key = from.key[old_slot];
    with_types([&](auto x, auto v) {
#pragma unroll
      for (int axis = 0; axis < 3; ++axis) {
        p.offset[axis].load<decltype(x)>(from.offset[axis], old_slot);
        p.velocity[axis].load<decltype(v)>(from.velocity[axis], old_slot);
      }
    });
    p.charge = from.charge[old_slot];
    p.id = source != nullptr ? from.id[old_slot] : 0;
  }

  /// Lands the particle, and fills `slot` with it unless that is `no_bin`.
  SEMIPIC_DEVICE Taken take(const Fetched& p, Slot slot) const {
    return with_types([&](auto x_type, auto v_type) {
      using X = decltype(x_type);
      using V = decltype(v_type);
      const Vec3<V> v{p.velocity[0].as<V>(), p.velocity[1].as<V>(), p.velocity[2].as<V>()};
      const Vec3<X> s =
          landing.of(p.old_slot, Vec3<X>{p.offset[0].as<X>(), p.offset[1].as<X>(), p.offset[2].as<X>()}, v);
      if (slot != no_bin) {
#pragma unroll
        for (int axis = 0; axis < 3; ++axis) {
          store_once(static_cast<X*>(to.offset[axis]) + slot, s[axis]);
          store_once(static_cast<V*>(to.velocity[axis]) + slot, v[axis]);
        }
        store_once(to.charge + slot, p.charge);
        store_once(to.id + slot, p.id);
        store_once(to.key + slot, p.key);
      }
      return Taken{vec_cast<double>(s), vec_cast<double>(v), p.charge, p.key};
    });
  }
};

/// Measured on an H100. Warps that work at the same time must be close in the store, or the L2 cache loses
/// the particles and mesh nodes that they share. So shares are short, though a cell that two of them cut is
/// flushed twice. Where many particles move, they are shorter still, and fewer warps run.
template <Shape shape, int dims, bool hot>
struct Tuning {
  static constexpr bool large = shape == Shape::tsc && dims > 1;
  static constexpr int threads = large ? warp::size : 64;
  static constexpr int warps = threads / warp::size;
  static constexpr int blocks = large ? (dims == 3 ? 8 : 12) : hot ? 6 : 8;
  static constexpr Slot share = !large && (hot || dims == 2) ? 128 : 256;
};

/// The slots [first, end). The blocks take them in the direction of the waves.
struct Wave {
  Slot first, end;
  Slot head_start;  ///< as in Moves; 0 in the first wave, which must wait for the plan
  bool descending;
};

/// `energy` takes each share's sums of q v^2, unless it is null.
template <Shape shape, int dims, bool hot, bool relativistic>
__global__ void __launch_bounds__((Tuning<shape, dims, hot>::threads),
                                  warp::resident_blocks(Tuning<shape, dims, hot>::blocks))
    stream_shares(Stream stream, Wave wave, double* energy) {
  using Window = RowWindow<shape, dims, double, relativistic ? 2 : 1>;
  using Sums = SlidingSums<shape, dims>;
  constexpr int warps = Tuning<shape, dims, hot>::warps;
  struct Shared {
    typename Window::Shared b;
    typename Sums::Shared sums;
    double energy[most_measured_species][warp::size];
  };
  __shared__ Shared by_warp[warps];
  Shared& shared = by_warp[warp::index_in_block()];
  const LiveAxes& axes = stream.axes;
  constexpr Slot length = Tuning<shape, dims, hot>::share;
  const int lane = warp::lane();
  // The last block always waits, so that no wave begins before the one two back has ended.
  if ((blockIdx.x + 1) * warps * length > wave.head_start || blockIdx.x + 1 == gridDim.x) gpu::await_turn();
  gpu::admit_next();
  const unsigned block = wave.descending ? gridDim.x - 1 - blockIdx.x : blockIdx.x;
  const unsigned share = block * warps + warp::index_in_block();
  if (std::size_t{share} * length >= wave.end - wave.first) return;
  const Slot first = wave.first + share * length, end = first + min(wave.end - first, length);

  // Lanes past the end repeat the last particle, and are left out of every sum.
  const Slot old_slot = stream.source_of(min(first + lane, end - 1));
  Slot after_next = stream.source_of(min(first + warp::size + lane, end - 1));
  Fetched next;
  stream.fetch(next, old_slot);
#pragma unroll
  for (int s = 0; s < most_measured_species; ++s) shared.energy[s][lane] = 0;
  Window window(shared.b);
  Sums sums(shared.sums);
  Bin open = no_bin;  // the cell that the sums have reached

  for (Slot base = first; base < end; base += warp::size) {
    const int count = static_cast<int>(min(end - base, Slot{warp::size}));
    const Taken p = stream.take(next, stream.source != nullptr && lane < count ? base + lane : no_bin);
    const Bin number = axes.by_species.into(p.key);
    const Bin species = p.key - number * axes.species;
    double beta = stream.betas[species];
    const Real3 offset = axes.ordered<dims>(p.offset);
    Real3 fields[relativistic ? 2 : 1];
    const Int3 cell = window.gather(axes, stream.b_and_e, number, offset, fields);
    Real3 v = p.velocity;
    if (energy != nullptr && lane < count)
      shared.energy[species][lane] +=
          relativistic ? Relativity<>::energy(p.charge, v) : Mover<double>::energy(p.charge, v);
    if constexpr (relativistic) {
      const double light = Relativity<>::lightness(v, beta * fields[1], beta * fields[0]);
      v = light * v, beta *= light;
    }
    const double density = p.charge * stream.inverse_volume;
    const auto rotated = Mover<double>::respond(density, v, beta, fields[0]);
    Response<double> response{density, rotated.tensor, rotated.vector()};
#pragma unroll
    for (double& entry : response.mass.entry) entry *= beta;
    sums.stage(cell.x, offset, response);
    // A fetch is two loads in a row: the source, and then the particle. They are asked for two chunks and one
    // chunk ahead, so that the products below hide both waits.
    stream.fetch(next, after_next);
    after_next = stream.source_of(min(base + 2 * warp::size + lane, end - 1));
    warp::sync();

    // The slots are sorted, so the lanes of a cell are one run [from, to):
    //
    //   lane   0 1 2 | 3 4 5 6 7 8 | 9 10 ...
    //   cell   4 4 4 | 5 5 5 5 5 5 | 8  8 ...
    //
    // The sums leave a cell only on reaching another, since the next chunk may go on with it. After the last
    // chunk, one more turn reaches `no_bin` and so empties them.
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

/// Returns the number of shares in `energy`. The shares do not depend on the waves.
template <Shape shape, int dims, bool hot, bool relativistic = false>
std::size_t launch_waves(const Stream& stream, const Particles& particles, const Moves& moves,
                         Array<double>* energy) {
  using Tuned = Tuning<shape, dims, hot>;
  static_assert(wave_unit % Tuned::share == 0);
  const std::size_t measured = energy != nullptr ? gpu::blocks_for(particles.binned, Tuned::share) : 0;
  if (energy != nullptr) energy->reserve(measured * stream.axes.species);
  Slot head_start = 0;
  moves.for_each_wave(particles, [&](Slot first, Slot end) {
    double* sums = energy != nullptr
                       ? energy->data() + std::size_t{first / Tuned::share} * stream.axes.species
                       : nullptr;
    gpu::launch_early(particles.exec(), stream_shares<shape, dims, hot, relativistic>,
                      gpu::blocks_for(end - first, std::size_t{Tuned::share} * Tuned::warps), Tuned::threads,
                      stream, Wave{first, end, head_start, moves.shift < 0}, sums);
    head_start = moves.head_start;
  });
  return measured;
}

class StreamDeposit final : public MovingDeposit {
 public:
  void add(const Context& context, const Particles& particles, const Selection& selection,
           const Field& b_node, Moments& moments) override {
    if (selection.skip != nullptr || particles.storage() != Storage::list)
      throw std::logic_error("deposit=stream takes the whole of a sorted list");
    if (particles.binned > 0)
      run(context, particles, {.old_size = particles.binned}, b_node, moments, nullptr);
  }

  void move_and_add(const Context& context, Particles& particles, const Moves& moves, const Field& b_node,
                    Moments& moments) override {
    const bool measures = particles.grid().species <= most_measured_species;
    particles.shares_measured =
        run(context, particles, moves, b_node, moments, measures ? &particles.share_energy : nullptr);
  }

 private:
  std::size_t run(const Context& context, const Particles& particles, const Moves& moves, const Field& b_node,
                  Moments& moments, Array<double>* energy) {
    Stream stream(context, particles, moves, b_node);
    stream.sinks = {moments.mass.scalar() == Scalar::f32 ? MeshSinks::Type::f32 : MeshSinks::Type::f64,
                    moments.mass.bytes().data(), moments.current.bytes().data(), context.layout().size()};
    if (context.repeatable()) stream.sinks = integers_.open(context, particles, moves, moments);
    const bool hot = moves.movers > particles.size / 5;
    std::size_t measured = 0;
    with_shape(context.problem().shape, [&]<class S>(S) {
      with_dims(stream.axes, [&]<class D>(D) {
        constexpr bool tuned_for_hot = S::value == Shape::cic && D::value == 3;
        auto launch =
            hot ? launch_waves<S::value, D::value, tuned_for_hot> : launch_waves<S::value, D::value, false>;
        // The hot tuning has fewer warps, which leaves each the registers for the prediction.
        if (context.problem().scheme.relativistic) launch = launch_waves<S::value, D::value, true, true>;
        measured = launch(stream, particles, moves, energy);
      });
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
