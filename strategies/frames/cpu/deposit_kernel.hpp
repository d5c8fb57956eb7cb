// Deposits one cell: its particles are added to the cell's sums batch by batch, and those are flushed once.
#pragma once

#include "lib/exec/dispatch.hpp"
#include "strategies/frames/cpu/cell_deposit.hpp"
#include "strategies/frames/cpu/cell_sums.hpp"

namespace semipic::cpu {

template <class Isa, class L, class Form>
class DepositKernel {
 public:
  explicit DepositKernel(const DepositTask& task)
      : grid_(task.particles.grid()),
        layout_(task.context.layout()),
        bins_{task.particles.columns<L>(), task.selection, task.particles.betas(), grid_.species,
              1 / task.context.problem().grid.cell_volume()},
        b_node_(task.b_node.view<typename L::Field>()),
        e_start_(starting_e<typename L::Field>(task.b_node)),
        current_(task.moments.current.view<typename L::Field>()),
        mass_(task.moments.mass.view<typename L::Mass>()),
        quantities_(task.moments.quantities) {}

  void operator()(Int3 cell, Lookahead& ahead) const {
    Reader particles(bins_, grid_.number_of(cell));
    if (particles.done()) return;
    const CellNodes<shape> nodes(layout_, cell);
    if (quantities_ == Quantities::scalar_mass) {
      deposit<1>(particles, nodes, ahead);
    } else {
      deposit<block_entries>(particles, nodes, ahead);
    }
  }

 private:
  using Real = typename L::MassCompute;
  using Reader = PackReader<Isa, Real, typename L::Position, typename L::Velocity>;
  static constexpr Shape shape = Form::shape;

  template <int width>
  void deposit(Reader& particles, const CellNodes<shape>& nodes, Lookahead& ahead) const {
    const Interpolant<Isa, Real, shape> b_node(b_node_, nodes);
    CellSums<Isa, Real, Form, width> sums(quantities_ == Quantities::all);
    if (e_start_.data == nullptr) {
      while (!particles.done()) sums.add_batch(particles, b_node, ahead);
    } else {
      const Interpolant<Isa, Real, shape> e_start(e_start_, nodes);
      while (!particles.done()) sums.add_batch(particles, b_node, ahead, &e_start);
    }
    sums.flush(nodes, mass_, current_);
  }

  BinGrid grid_;
  Layout layout_;
  SourceBins<typename L::Position, typename L::Velocity> bins_;
  FieldView<typename L::Field> b_node_, e_start_, current_;
  FieldView<typename L::Mass> mass_;
  Quantities quantities_;
};

/// The kernel for the task's precision and shape, with the mass matrix summed as `Form<shape>`.
template <template <Shape> class Form>
CellDeposit make_cell_deposit(const DepositTask& task, Simd simd) {
  CellDeposit deposit;
  with_simd(simd, [&]<class Isa>(Isa) {
    with_level_and_shape(task.context.precision(), task.context.problem().shape,
                         [&]<class L, Shape shape>(L, ShapeTag<shape>) {
                           deposit = DepositKernel<Isa, L, Form<shape>>(task);
                         });
  });
  return deposit;
}

}  // namespace semipic::cpu
