// The frame of every binned GPU deposit. A warp walks through one cell's particles, all species in one
// stream, hands them to an accumulator a warp's width at a time, and lets it flush once.
//
// An accumulator has
//   Level, shape, Real   its types, and the arithmetic of B and alpha
//   passes               how many warps share a cell, each keeping a part of the result
//   threads, blocks      the block size, and how many blocks should fit on a multiprocessor
//   Shared               its part of the warp's shared memory
//   reads_velocity(target), add(sample, count), flush(cell)
//   relativistic_shape   optional: its shape, to have it compiled for relativistic runs too. The frame then
//   hands
//                        it the classical particle that deposits alike
#pragma once

#include "lib/exec/dispatch.hpp"
#include "lib/exec/for_each.hpp"
#include "lib/particles/interfaces.hpp"
#include "lib/physics/mover.hpp"
#include "strategies/frames/gpu/bin_parts.hpp"
#include "strategies/frames/gpu/held_sums.hpp"
#include "strategies/frames/gpu/interpolant.hpp"

namespace semipic {

/// What a deposit reads and writes on the mesh.
template <class L>
struct DepositTarget {
  Layout layout;
  FieldView<typename L::Field> b, current;
  FieldView<typename L::Mass> mass;
  double inverse_volume;
  Quantities quantities;
  FieldView<typename L::Field> e_start;
  HeldRows held;  ///< for an accumulator that can repeat its bits

  DepositTarget(const Context& context, const Field& b_node, Moments& moments, HeldRows rows = {})
      : layout(context.layout()),
        b(b_node.view<typename L::Field>()),
        current(moments.current.view<typename L::Field>()),
        mass(moments.mass.view<typename L::Mass>()),
        inverse_volume(1 / context.problem().grid.cell_volume()),
        quantities(moments.quantities),
        e_start(starting_e<typename L::Field>(b_node)),
        held(rows) {}
};

/// One lane's particle. An idle lane has no charge.
template <class L>
struct Sample {
  Vec3<typename L::Position> offset;
  Vec3<typename L::Velocity> velocity;
  double charge = 0;
  double beta = 1;
  double inverse_beta = 1;
};

/// What a particle adds, before the weights.
template <class Real>
struct Response {
  Real density;       ///< q / V
  Tensor<Real> mass;  ///< beta alpha q / V
  Vec3<Real> flow;    ///< alpha v q / V
};

template <class L, Shape shape, class Real>
SEMIPIC_DEVICE Response<Real> response_of(const Sample<L>& sample, const Interpolant<shape, Real>& b,
                                          double inverse_volume) {
  const auto beta = static_cast<Real>(sample.beta);
  const auto density = static_cast<Real>(sample.charge * inverse_volume);
  const Vec3<Real> over_beta = static_cast<Real>(sample.inverse_beta) * vec_cast<Real>(sample.velocity);
  const auto response =
      Mover<Real>::respond(beta * density, over_beta, beta, b.at(centred<Real>(sample.offset)));
  return {density, response.tensor, response.vector()};
}

template <class Accumulator>
concept TakesRelativity = requires {
  Accumulator::relativistic_shape;
};

/// One cell's fields for the mean Lorentz factor, in a warp's shared memory.
template <Shape shape>
struct Predictor {
  Interpolant<shape, double> e, b;

  /// Call warp::sync before `classical`.
  template <class L>
  SEMIPIC_DEVICE void load(const DepositTarget<L>& target, Int3 cell) {
    e.load(target.e_start, target.layout, cell);
    b.load(target.b, target.layout, cell);
  }

  template <class L>
  SEMIPIC_DEVICE Sample<L> classical(const Sample<L>& p) const {
    const Real3 t = centred<double>(p.offset);
    const double mean = Relativity<>::predict(p.velocity, p.beta * e.at(t), p.beta * b.at(t)).mean();
    const double light = reciprocal(mean);
    return {p.offset, light * p.velocity, p.charge, light * p.beta, mean * p.inverse_beta};
  }
};

/// The prediction needs registers, so fewer blocks fit beside each other.
template <class Accumulator, bool relativistic>
inline constexpr int blocks_under_law =
    Accumulator::blocks - (relativistic && Accumulator::threads * Accumulator::blocks > 384 ? 1 : 0);

template <class L>
struct CellSource {
  BinGrid grid;
  ColumnsOf<L> columns;
  Selection selection;
  const double* betas;
  int part_bits = 0;  ///< as in BinParts, whose parts `selection` then lists
};

/// Gives lane l the particles l, l + warp::size, ... of a cell's bins laid end to end.
template <class L>
class CellStream {
 public:
  SEMIPIC_DEVICE CellStream(const CellSource<L>& source, unsigned cell_number, bool with_velocity)
      : source_(source), first_bin_(cell_number * source.grid.species), with_velocity_(with_velocity) {
    slot_ = warp::lane();
    fetch();
  }

  /// How many lanes the next `take` will serve. They are the first ones.
  SEMIPIC_DEVICE int ready() const { return warp::count(warp::ballot(slot_ < end_)); }

  /// Also starts loading the lane's next particle.
  SEMIPIC_DEVICE Sample<L> take() {
    const Sample<L> sample = next_;
    slot_ += warp::size;
    fetch();
    return sample;
  }

 private:
  SEMIPIC_DEVICE void fetch() {
    if (slot_ >= end_) enter_later_bin();
    next_.charge = 0;
    if (slot_ >= end_) return;
    next_.offset = source_.columns.offset(slot_);
    next_.charge = source_.columns.charge[slot_];
    if (with_velocity_) next_.velocity = source_.columns.velocity(slot_);
  }

  SEMIPIC_DEVICE void enter_later_bin() {
    while (slot_ >= end_ && species_ + 1 < source_.grid.species) {
      const Bin bin = first_bin_ + ++species_;
      slot_ = source_.selection.first_of(bin) + (slot_ - end_);
      end_ = source_.selection.end_of(bin);
    }
    if (slot_ >= end_) return;
    next_.beta = source_.betas[species_];
    if (with_velocity_) next_.inverse_beta = 1 / next_.beta;
  }

  const CellSource<L>& source_;
  Bin first_bin_;
  bool with_velocity_;
  int species_ = -1;
  Slot slot_ = 0;
  Slot end_ = 0;
  Sample<L> next_;
};

template <class Accumulator, class L = typename Accumulator::Level, bool relativistic = false>
__global__ void __launch_bounds__(Accumulator::threads,
                                  warp::resident_blocks(blocks_under_law<Accumulator, relativistic>))
    deposit_cells(CellSource<L> source, DepositTarget<L> target) {
  constexpr int warps = Accumulator::threads / warp::size;
  __shared__ typename Accumulator::Shared shared[warps];
  const std::size_t task = std::size_t{blockIdx.x} * warps + warp::index_in_block();
  const auto cell_number = static_cast<unsigned>(task / Accumulator::passes);
  if (cell_number >> source.part_bits >= source.grid.cell_count()) return;

  CellStream<L> stream(source, cell_number, relativistic || Accumulator::reads_velocity(target));
  if (stream.ready() == 0) return;
  const Int3 cell = source.grid.cell_at(cell_number >> source.part_bits);
  Accumulator accumulator(shared[warp::index_in_block()], target, cell,
                          static_cast<int>(task % Accumulator::passes));
  if constexpr (relativistic) {
    __shared__ Predictor<Accumulator::relativistic_shape> predictors[warps];
    auto& predictor = predictors[warp::index_in_block()];
    predictor.load(target, cell);
    warp::sync();
    for (int count = stream.ready(); count > 0; count = stream.ready())
      accumulator.add(predictor.classical(stream.take()), count);
  } else {
    for (int count = stream.ready(); count > 0; count = stream.ready()) accumulator.add(stream.take(), count);
  }
  accumulator.flush(cell);
}

/// With `cuts_long_cells`, several warps may share a cell.
template <class Accumulator>
void deposit_by_cell(const Context& context, const Particles& particles, const Selection& selection,
                     const Field& b_node, Moments& moments, bool cuts_long_cells = false,
                     HeldRows held = {}) {
  using L = typename Accumulator::Level;
  const BinParts parts = cuts_long_cells ? BinParts(context.exec(), particles, selection) : BinParts();
  const std::size_t tasks = std::size_t{particles.grid().cell_count()} * Accumulator::passes << parts.bits();
  with_law<TakesRelativity<Accumulator> && holds_relativity(L::precision)>(
      context.problem().scheme.relativistic, [&]<class R>(R) {
        gpu::launch(context.exec(), deposit_cells<Accumulator, L, R::value>,
                    gpu::blocks_for(tasks, Accumulator::threads / warp::size), Accumulator::threads,
                    CellSource<L>{particles.grid(), particles.columns<L>(),
                                  parts.bits() > 0 ? Selection{parts.begin(), parts.count()} : selection,
                                  particles.betas(), parts.bits()},
                    DepositTarget<L>(context, b_node, moments, held));
      });
}

}  // namespace semipic
