// Deposits one cell: its bins go through a batch into the cell's sums, which are flushed once.
#pragma once

#include <algorithm>

#include "lib/exec/dispatch.hpp"
#include "strategies/cpu/cell_deposit.hpp"
#include "strategies/cpu/cell_sums.hpp"

namespace semipic::cpu {

template <class Isa, class L, class Form>
class DepositKernel {
 public:
  explicit DepositKernel(const DepositTask& task)
      : grid_(task.particles.grid()),
        layout_(task.context.layout()),
        columns_(task.particles.columns<L>()),
        selection_(task.selection),
        b_node_(task.b_node.view<typename L::Field>()),
        current_(task.moments.current.view<typename L::Field>()),
        mass_(task.moments.mass.view<typename L::Mass>()),
        quantities_(task.moments.quantities),
        betas_(task.particles.betas()),
        inverse_volume_(1 / task.context.problem().grid.cell_volume()) {}

  void operator()(Int3 cell, Lookahead& ahead) const {
    const Bin first_bin = grid_.number_of(cell) * grid_.species;
    if (none_selected(first_bin)) return;
    const CellNodes<shape> support(layout_, cell);
    if (quantities_ == Quantities::scalar_mass) {
      deposit<1>(first_bin, support, ahead);
    } else {
      deposit<block_entries>(first_bin, support, ahead);
    }
  }

 private:
  using Real = typename L::MassCompute;
  static constexpr Shape shape = Form::shape;

  bool none_selected(Bin first_bin) const {
    for (Bin bin = first_bin; bin < first_bin + grid_.species; ++bin) {
      if (selection_.first_of(bin) < selection_.end_of(bin)) return false;
    }
    return true;
  }

  template <int width>
  void deposit(Bin first_bin, const CellNodes<shape>& support, Lookahead& ahead) const {
    const Interpolant<Isa, Real, shape> b_node(b_node_, support);
    CellSums<Isa, Real, Form, width> sums(quantities_ == Quantities::all);
    Batch<Isa, Real> batch;
    for (int species = 0; species < grid_.species; ++species) {
      const Slot end = selection_.end_of(first_bin + species);
      for (Slot first = selection_.first_of(first_bin + species); first < end;) {
        if (batch.room() == 0) sums.take(batch, b_node, ahead);
        const Slot count = std::min(end - first, batch.room());
        batch.append(columns_, first, count, static_cast<Real>(betas_[species]), inverse_volume_);
        first += count;
      }
    }
    sums.take(batch, b_node, ahead);
    sums.flush(support, mass_, current_);
  }

  BinGrid grid_;
  Layout layout_;
  ColumnsOf<L> columns_;
  Selection selection_;
  FieldView<typename L::Field> b_node_, current_;
  FieldView<typename L::Mass> mass_;
  Quantities quantities_;
  const double* betas_;
  double inverse_volume_;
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
