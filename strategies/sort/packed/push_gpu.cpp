// The push of `sort=packed` on a GPU, where each block takes an equal share of the slots. It reads neither
// the charges nor the ignorable offsets, and writes only the velocities and the keys that change. A
// displaced electron's old offsets take its shift, and its Landing then starts from there. A relativistic
// particle's move does not follow from its new velocity, so that push writes the new offsets too.
#include "lib/data/displacement.hpp"
#include "lib/exec/dispatch.hpp"
#include "lib/exec/for_each.hpp"
#include "strategies/frames/gpu/row_window.hpp"
#include "strategies/sort/packed/marks.hpp"

namespace semipic::packed {
namespace {

constexpr int threads = 128;
/// A lane loads its next particle while it pushes one.
constexpr Slot turns = 8;

template <class X, class V>
struct Push {
  LiveAxes axes;
  Stepper stepper;
  Vec3<X*> offset;  ///< in the order of `axes`
  Vec3<V*> velocity;
  Bin* key;
  Slot size;
  AnyVectorFields<4> fields;  ///< E, B, then E(n) with relativity, and last the shift
  ElectronTest is_displaced;
  const double* betas;
  Mover<V> mover, live_mover;  ///< the second in the order of `axes`
  Marks marks;
};

template <class X, class V>
struct Loaded {
  Bin key;
  Vec3<X> offset;
  Vec3<V> velocity;
};

template <int dims, class X, class V>
SEMIPIC_DEVICE Loaded<X, V> load(const Push<X, V>& p, Slot i) {
  return {p.key[i],
          {p.offset.x[i], dims > 1 ? p.offset.y[i] : 0, dims > 2 ? p.offset.z[i] : 0},
          {p.velocity.x[i], p.velocity.y[i], p.velocity.z[i]}};
}

/// Returns the next bin, or `no_bin`. `slot` is `no_bin` for a lane that stores nothing.
template <int dims, bool displaces, class X, class V, class Window>
SEMIPIC_DEVICE Bin push_one(const Push<X, V>& p, Window& window, Loaded<X, V>& one, Slot slot) {
  const Bin number = p.axes.by_species.into(one.key);
  const Bin species = one.key - number * p.axes.species;
  const typename Mover<V>::Beta beta(p.betas[species]);
  const bool displaced = displaces && p.is_displaced(p.betas[species]);
  Vec3<V> s = vec_cast<V>(one.offset);
  Vec3<V> fields[displaces ? 3 : 2];
  const Int3 cell = window.gather(p.axes, p.fields, number, s, fields, displaced || !displaces);
  const Vec3<V> v = p.mover.push({s, one.velocity}, beta, fields[0], fields[1]).velocity;
  one.velocity = v;
  if constexpr (displaces) {
    if (displaced) {
      one.offset = vec_cast<X>(s + p.axes.template ordered<dims>(fields[2]));
      s = vec_cast<V>(one.offset);
#pragma unroll
      for (int axis = 0; axis < dims; ++axis) {
        if (slot != no_bin) p.offset[axis][slot] = one.offset[axis];
      }
    }
  }

  const Vec3<V>& scale = p.mover.dt_over_dx;
  const V step = std::fabs(scale.x * v.x) + std::fabs(scale.y * v.y) + std::fabs(scale.z * v.z);
  if (!(step < Stepper::longest_step) || std::signbit(one.offset.x)) return no_bin;
  const Vec3<X> moved = vec_cast<X>(p.live_mover.landing(s, p.axes.template ordered<dims>(v)));
  const Vec3<X> halves{std::floor(2 * moved.x), std::floor(2 * moved.y), std::floor(2 * moved.z)};
  return p.stepper.template next_bin<dims>(cell, vec_cast<int>(halves), species);
}

/// The same with relativity. It stores the offsets as the CPU's push does.
template <int dims, bool displaces, class X, class Window>
SEMIPIC_DEVICE Bin push_relativistic(const Push<X, double>& p, Window& window, Loaded<X, double>& one,
                                     Slot slot) {
  const Bin number = p.axes.by_species.into(one.key);
  const Bin species = one.key - number * p.axes.species;
  const double beta = p.betas[species];
  const bool displaced = displaces && p.is_displaced(beta);
  const Real3 s = vec_cast<double>(one.offset);
  Real3 fields[displaces ? 4 : 3];
  const Int3 cell = window.gather(p.axes, p.fields, number, s, fields, displaced || !displaces);
  auto pushed =
      p.mover.push_relativistic({{}, one.velocity}, beta * fields[0], beta * fields[1], beta * fields[2]);
  one.velocity = pushed.velocity;
  if (displaced) pushed.offset = pushed.offset + fields[displaces ? 3 : 0];

  const Vec3<X> moved = vec_cast<X>(s + p.axes.template ordered<dims>(pushed.offset));
  Bin bin = no_bin;
  if (std::fabs(moved.x) + std::fabs(moved.y) + std::fabs(moved.z) < Stepper::longest_step) {
    const Vec3<X> halves{std::floor(2 * moved.x), std::floor(2 * moved.y), std::floor(2 * moved.z)};
    bin = p.stepper.template next_bin<dims>(cell, vec_cast<int>(halves), species);
  }
#pragma unroll
  for (int axis = 0; axis < 3; ++axis) {
    if (slot != no_bin) p.offset[axis][slot] = bin != no_bin ? offset_in_cell(moved[axis]) : moved[axis];
  }
  return bin;
}

template <Shape shape, int dims, bool displaces, bool relativistic, class X, class V>
__global__ void __launch_bounds__(
    threads, warp::resident_blocks(relativistic || (shape == Shape::tsc && dims == 3) ? 4 : 6))
    push_list(Push<X, V> p) {
  using Window = RowWindow<shape, dims, V, 2 + int{relativistic} + int{displaces}>;
  constexpr int offsets_read = relativistic ? 3 : dims;
  __shared__ typename Window::Shared by_warp[threads / warp::size];
  Window window(by_warp[warp::index_in_block()]);
  const Slot first = blockIdx.x * threads * turns;
  const Slot end = first + min(p.size - first, turns * threads);
  // Lanes past the end repeat the last particle, and store nothing.
  Loaded<X, V> next = load<offsets_read>(p, min(first + threadIdx.x, end - 1));
#pragma unroll 1
  for (Slot i = first + threadIdx.x; i - warp::lane() < end; i += threads) {
    Loaded<X, V> one = next;
    next = load<offsets_read>(p, min(i + threads, end - 1));
    const bool present = i < end;
    Bin pushed = no_bin;
    if constexpr (relativistic) {
      pushed = push_relativistic<dims, displaces>(p, window, one, present ? i : no_bin);
    } else {
      pushed = push_one<dims, displaces>(p, window, one, present ? i : no_bin);
    }
    const Bin bin = present ? pushed : one.key;
    if (present) {
      p.velocity.x[i] = one.velocity.x, p.velocity.y[i] = one.velocity.y, p.velocity.z[i] = one.velocity.z;
      if (bin != one.key && bin != no_bin) p.key[i] = bin;
    }
    const warp::Mask moving = warp::ballot(bin != one.key);
    const warp::Mask astray = warp::ballot(bin == no_bin);
    if (present && warp::lane() % word_bits == 0) {
      p.marks.moving[i / word_bits] = static_cast<Word>(moving >> warp::lane());
      p.marks.astray[i / word_bits] = static_cast<Word>(astray >> warp::lane());
    }
  }
}

template <class X, class V>
void push_as(const Context& context, Particles& particles, const Fields& fields, Marks marks) {
  const LiveAxes axes(particles.grid(), context.layout());
  const Columns<X, V> c = particles.columns<X, V>();
  const Mover<V> mover = Mover<V>::of(context.problem());
  const bool relativistic = context.problem().scheme.relativistic;
  AnyVectorFields<4> gathered(fields.e_push, fields.b_node_old, fields.shift, fields.shift);
  if (relativistic) gathered.data[2] = starting_e<double>(fields.b_node_old).data;
  const Push<X, V> push{axes,
                        Stepper(particles.grid(), axes),
                        axes.ordered<2>(Vec3<X*>{c.x, c.y, c.z}),
                        {c.vx, c.vy, c.vz},
                        particles.key.data(),
                        particles.size,
                        gathered,
                        ElectronTest(context.problem()),
                        particles.betas(),
                        mover,
                        {axes.ordered<2>(mover.dt_over_dx)},
                        marks};
  with_shape(context.problem().shape, [&]<class S>(S) {
    with_dims(axes, [&]<class D>(D) {
      with_law<std::is_same_v<V, double>>(relativistic, [&]<class R>(R) {
        gpu::launch(context.exec(),
                    push.is_displaced.takes_any() ? push_list<S::value, D::value, true, R::value, X, V>
                                                  : push_list<S::value, D::value, false, R::value, X, V>,
                    gpu::blocks_for(particles.size, threads * turns), threads, push);
      });
    });
  });
}

}  // namespace

void push_on_gpu(const Context& context, Particles& particles, const Fields& fields, Marks marks) {
  with_level(context.precision(), [&]<class L>(L) {
    push_as<typename L::Position, typename L::Velocity>(context, particles, fields, marks);
  });
}

}  // namespace semipic::packed
