// TPIC Eq. 6 for Storage::bins, with one warp per cell. Given an accumulator, the warp also deposits the
// particles that stay, while they are still in registers.
#pragma once

#include "lib/data/displacement.hpp"
#include "strategies/frames/gpu/bin_sweep.hpp"

namespace semipic {

template <class L>
struct PushSource {
  Layout layout;
  FieldView<typename L::Field> e, b, shift;
  ElectronTest is_displaced;
  const double* betas;
  Vec3<typename L::Velocity> dt_over_dx;
  double* bin_energy;
  unsigned ignorable = 0;  ///< a bit for each periodic axis of one cell, which no particle need leave
  FieldView<typename L::Field> e_start;

  PushSource(const Context& context, Particles& particles, const Fields& fields)
      : layout(context.layout()),
        e(fields.e_push.view<typename L::Field>()),
        b(fields.b_node_old.view<typename L::Field>()),
        shift(fields.shift.view_if_any<typename L::Field>()),
        is_displaced(context.problem()),
        betas(particles.betas()),
        dt_over_dx(vec_cast<typename L::Velocity>(cells_per_speed(context.problem()))),
        bin_energy(particles.bin_energy.data()),
        e_start(starting_e<typename L::Field>(fields.b_node_old)) {
    for (int axis = 0; axis < 3; ++axis) ignorable |= layout.extent[axis] == 1 ? 1U << axis : 0;
  }
};

template <class L, Shape shape>
struct PushFields {
  using V = typename L::Velocity;
  Interpolant<shape, V> e, b, shift;

  /// The result is rounded as it will be stored, so the deposit and the next push see the same weights.
  SEMIPIC_DEVICE void push(Sample<L>& p, const Vec3<V>& dt_over_dx, bool displaced = false) const {
    const Vec3<V> t = centred<V>(p.offset);
    Vec3<V> start = vec_cast<V>(p.offset);
    if (displaced) start = start + shift.at(t);
    const auto moved =
        Mover<V>{dt_over_dx}.push({start, p.velocity}, typename Mover<V>::Beta(p.beta), e.at(t), b.at(t));
    p.offset = vec_cast<typename L::Position>(moved.offset);
    p.velocity = moved.velocity;
  }

  SEMIPIC_DEVICE void push_relativistic(Sample<L>& p, const Interpolant<shape, V>& e_start,
                                        const Vec3<V>& dt_over_dx, bool displaced) const {
    const Vec3<V> t = centred<V>(p.offset);
    Vec3<V> start = vec_cast<V>(p.offset);
    if (displaced) start = start + shift.at(t);
    const auto moved = Mover<V>{dt_over_dx}.push_relativistic({start, p.velocity}, p.beta * e.at(t),
                                                              p.beta * b.at(t), p.beta * e_start.at(t));
    p.offset = vec_cast<typename L::Position>(moved.offset);
    p.velocity = moved.velocity;
  }
};

/// What a relativistic sweep gathers besides: for the Gamma of the step that ends, and of the next.
template <Shape shape>
struct Predictors {
  Interpolant<shape, double> e_start;
  Predictor<shape> next;
};

template <class X>
SEMIPIC_DEVICE void wrap_along(unsigned axes, Vec3<X>& offset) {
#pragma unroll
  for (int axis = 0; axis < 3; ++axis) {
    if ((axes >> axis & 1) != 0) offset[axis] = offset_in_cell(offset[axis]);
  }
}

template <class L>
SEMIPIC_DEVICE bool is_occupied(const SweepTarget<L>& sweep, unsigned cell_number) {
  bool occupied = false;
#pragma unroll 1
  for (int s = warp::lane(); s < sweep.grid.species; s += warp::size)
    occupied |= sweep.count[cell_number * sweep.grid.species + s] > 0;
  return warp::ballot(occupied) != 0;
}

/// Where cells are cut in parts, `cell_number` counts those. `Target` is what the accumulator's constructor
/// takes. `bin_energy` is zero beforehand.
template <Shape shape, class Accumulator, class Target, class L, bool relativistic = false>
__global__ void __launch_bounds__(Accumulator::threads,
                                  warp::resident_blocks(blocks_under_law<Accumulator, relativistic>))
    push_cells(SweepTarget<L> sweep, PushSource<L> source, Target target) {
  constexpr int warps = Accumulator::threads / warp::size;
  struct Shared {
    typename Accumulator::Shared deposit;
    PushFields<L, shape> fields;
    Holes holes;
    bool near_absorber;
  };
  __shared__ Shared by_warp[warps];
  Shared& shared = by_warp[warp::index_in_block()];
  const unsigned cell_number = blockIdx.x * warps + warp::index_in_block();
  if (cell_number >> sweep.part_bits >= sweep.grid.cell_count() || !is_occupied(sweep, cell_number)) return;

  const Int3 cell = sweep.grid.cell_at(cell_number >> sweep.part_bits);
  const auto limits = sweep.grid.template own_limits<typename L::Position, shape>(cell);
  shared.fields.e.load(source.e, source.layout, cell);
  shared.fields.b.load(source.b, source.layout, cell);
  if (source.is_displaced.takes_any()) shared.fields.shift.load(source.shift, source.layout, cell);
  constexpr bool deposits = std::is_same_v<Target, DepositTarget<L>>;
  [[maybe_unused]] Predictors<shape>* predictors = nullptr;
  if constexpr (relativistic) {
    __shared__ Predictors<shape> of_warp[warps];
    predictors = &of_warp[warp::index_in_block()];
    predictors->e_start.load(source.e_start, source.layout, cell);
    if constexpr (deposits) predictors->next.load(target, cell);
  }
  if (warp::lane() == 0) shared.near_absorber = sweep.grid.is_near_absorber(cell_number >> sweep.part_bits);
  warp::sync();
  Accumulator accumulator(shared.deposit, target, cell);

  for (int species = 0; species < sweep.grid.species; ++species) {
    const double beta = source.betas[species];
    const double inverse_beta = 1 / beta;
    double energy = 0;
    BinSweep<L>(sweep, shared.holes, cell_number, species)
        .run([&](Slot slot, Sample<L> p, bool present, int count) {
          p.beta = beta;
          p.inverse_beta = inverse_beta;
          if constexpr (relativistic) {
            shared.fields.push_relativistic(p, predictors->e_start, source.dt_over_dx,
                                            source.is_displaced(beta));
          } else {
            shared.fields.push(p, source.dt_over_dx, source.is_displaced(beta));
          }
          if (source.ignorable != 0) wrap_along(source.ignorable, p.offset);
          if (present) {
            sweep.columns.set_offset(slot, p.offset);
            sweep.columns.set_velocity(slot, p.velocity);
          }
          const Real3 u = vec_cast<double>(p.velocity);
          energy += relativistic ? Relativity<>::energy(p.charge, u) : Mover<double>::energy(p.charge, u);
          const bool leaves = present && (!limits.hold(p.offset) || shared.near_absorber);
          if (leaves) p.charge = 0;
          if constexpr (relativistic && deposits) p = predictors->next.classical(p);
          accumulator.add(p, count);
          return leaves;
        });
    energy = warp::sum(energy);
    if (warp::lane() == 0) source.bin_energy[cell_number * sweep.grid.species + species] = energy;
  }
  accumulator.flush(sweep.grid.cell_at(cell_number >> sweep.part_bits));
}

/// Takes out the leavers that a full outbox had turned away.
void evict_leavers_gpu(const Context& context, Particles& particles, OutboxView outbox,
                       const BinParts& parts = {});

/// Sort::push, with `target` for the accumulator.
template <class L, Shape shape, class Accumulator, class Target>
void push_by_cell(const Context& context, Particles& particles, const Fields& fields, const Target& target) {
  if (particles.grid().species == 0) return;
  const BinParts parts(context.exec(), particles, particles.all());
  const auto pass = [&](OutboxView outbox, bool first_pass) {
    if (!first_pass) return evict_leavers_gpu(context, particles, outbox, parts);
    const SweepTarget<L> sweep(particles, outbox, parts);
    PushSource<L> source(context, particles, fields);
    if (parts.bits() > 0) source.bin_energy = parts.energy();
    with_law<TakesRelativity<Accumulator> && holds_relativity(L::precision)>(
        context.problem().scheme.relativistic, [&]<class R>(R) {
          gpu::launch(context.exec(), push_cells<shape, Accumulator, Target, L, R::value>,
                      gpu::blocks_for(std::size_t{sweep.grid.cell_count()} << parts.bits(),
                                      Accumulator::threads / warp::size),
                      Accumulator::threads, sweep, source, target);
        });
  };
  fill_outbox(particles, pass, particles.bin_energy.memory());
  parts.join(particles);
  particles.size -= particles.outbox_size;
  particles.bin_energy_known = true;
}

}  // namespace semipic
