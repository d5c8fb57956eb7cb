// The push of `sort=packed` on a GPU, with a thread for each particle. It reads neither the charges nor the
// ignorable offsets, and writes only the velocities and the keys that change.
#include "lib/exec/dispatch.hpp"
#include "lib/exec/for_each.hpp"
#include "strategies/frames/gpu/live_support.hpp"
#include "strategies/sort/packed/marks.hpp"

namespace semipic::packed {
namespace {

constexpr int threads = 128;
/// A thread loads its next particle while it pushes one.
constexpr int turns = 8;

template <class X, class V, class F>
struct Push {
  LiveAxes axes;
  Stepper stepper;
  Vec3<const X*> offset;  ///< in the order of `axes`
  Vec3<V*> velocity;
  Bin* key;
  Slot size;
  Vec3<const F*> e, b;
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

template <int dims, class X, class V, class F>
SEMIPIC_DEVICE Loaded<X, V> load(const Push<X, V, F>& p, std::size_t wanted) {
  const Slot i = wanted < p.size ? static_cast<Slot>(wanted) : p.size - 1;
  return {p.key[i],
          {p.offset.x[i], dims > 1 ? p.offset.y[i] : 0, dims > 2 ? p.offset.z[i] : 0},
          {p.velocity.x[i], p.velocity.y[i], p.velocity.z[i]}};
}

/// Returns the next bin, or `no_bin`.
template <Shape shape, int dims, class X, class V, class F>
SEMIPIC_DEVICE Bin push_one(const Push<X, V, F>& p, Loaded<X, V>& one) {
  const Bin number = p.axes.by_species.into(one.key);
  const Bin species = one.key - number * p.axes.species;
  const Int3 cell = p.axes.template cell_at<dims>(number);
  const Vec3<V> s = vec_cast<V>(one.offset);
  const LiveSupport<shape, dims, V> support(p.axes, cell, s);
  const typename Mover<V>::Beta beta(p.betas[species]);
  const Vec3<V> v = p.mover.push({s, one.velocity}, beta, support.gather(p.e), support.gather(p.b)).velocity;
  one.velocity = v;

  const Vec3<V>& scale = p.mover.dt_over_dx;
  const V step = std::fabs(scale.x * v.x) + std::fabs(scale.y * v.y) + std::fabs(scale.z * v.z);
  if (!(step < Stepper::longest_step) || std::signbit(one.offset.x)) return no_bin;
  const Vec3<X> moved = vec_cast<X>(p.live_mover.landing(s, p.axes.template ordered<dims>(v)));
  const Vec3<X> halves{std::floor(2 * moved.x), std::floor(2 * moved.y), std::floor(2 * moved.z)};
  return p.stepper.template next_bin<dims>(cell, vec_cast<int>(halves), species);
}

template <Shape shape, int dims, class X, class V, class F>
__global__ void __launch_bounds__(threads, warp::resident_blocks(shape == Shape::tsc && dims == 3 ? 4 : 6))
    push_list(Push<X, V, F> p) {
  std::size_t i = std::size_t{blockIdx.x} * (threads * turns) + threadIdx.x;
  Loaded<X, V> next = load<dims>(p, i);
#pragma unroll 1
  for (int turn = 1; turn <= turns && i - warp::lane() < p.size; ++turn, i += threads) {
    Loaded<X, V> one = next;
    if (turn < turns) next = load<dims>(p, i + threads);
    const bool present = i < p.size;
    const Bin bin = present ? push_one<shape, dims>(p, one) : one.key;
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

template <class X, class V, class F>
void push_as(const Context& context, Particles& particles, const Fields& fields, Marks marks) {
  const LiveAxes axes(particles.grid(), context.layout());
  const Columns<X, V> c = particles.columns<X, V>();
  const Mover<V> mover = Mover<V>::of(context.problem());
  const Push<X, V, F> push{axes,
                           Stepper(particles.grid(), axes),
                           axes.ordered<2>(Vec3<const X*>{c.x, c.y, c.z}),
                           {c.vx, c.vy, c.vz},
                           particles.key.data(),
                           particles.size,
                           vector_planes<F>(fields.e_push),
                           vector_planes<F>(fields.b_node_old),
                           particles.betas(),
                           mover,
                           {axes.ordered<2>(mover.dt_over_dx)},
                           marks};
  with_shape(context.problem().shape, [&]<class S>(S) {
    with_dims(axes, [&]<class D>(D) {
      gpu::launch(context.exec(), push_list<S::value, D::value, X, V, F>,
                  gpu::blocks_for(particles.size, threads * turns), threads, push);
    });
  });
}

}  // namespace

void push_on_gpu(const Context& context, Particles& particles, const Fields& fields, Marks marks) {
  with_level(context.precision(), [&]<class L>(L) {
    push_as<typename L::Position, typename L::Velocity, typename L::Field>(context, particles, fields, marks);
  });
}

}  // namespace semipic::packed
