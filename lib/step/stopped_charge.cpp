#include "lib/step/stopped_charge.hpp"

#include <utility>

#include "lib/maxwell/sweeper.hpp"

namespace semipic::detail {
namespace {

Vector all_of(const Field& field) { return {field.bytes().data(), Scalar::f64, field.layout().size()}; }

}  // namespace

// The filter's kernel is a plain stencil over filled ghosts, so it serves the centres as it does the nodes.
void smooth_centres(const Context& context, int passes, Field& charge, Field& spare) {
  Executor& exec = context.exec();
  Mesh cells = mesh_of(context.layout(), context.problem().shape);
  cells.nodes = context.layout().cells;
  Smoothing once = context.problem().smoothing;
  once.passes = 1;
  for (int pass = 0; pass < passes; ++pass) {
    context.halo().copy(charge, Parity::charge);
    kernels<SmoothingKernels>(exec).smooth(exec, {cells}, once, 1, planes_of(charge), planes_of(spare));
    std::swap(charge, spare);
  }
}

StoppedCharge::StoppedCharge(const Context& context)
    : context_(context),
      stopped_(context.exec(), 0),
      order_(context.exec()),
      fresh_(context.exec(), context.layout(), Location::cell, Scalar::f64, 1),
      spare_(context.exec(), context.layout(), Location::cell, Scalar::f64, 1) {}

void StoppedCharge::deposit(const BinGrid& grid, RecordSpan records) {
  Executor& exec = context_.exec();
  kernels<StoppedChargeKernels>(exec).deposit(exec, grid, context_.problem().grid.cell_volume(), records,
                                              context_.repeatable() || !exec.on_gpu(), fresh_);
}

// Gauss's law takes the mean of two deposits, and the earlier one still has the particle. So half of its
// charge is held now, and half a step later.
void StoppedCharge::collect(State& state) {
  Executor& exec = context_.exec();
  const Particles& particles = state.particles;
  const auto count = static_cast<std::size_t>(particles.lost.particles);
  stopped_.reserve(count);
  if (count > 0) {
    auto* counter = static_cast<Slot*>(exec.scratch(sizeof(Slot)));
    exec.zero(counter, sizeof(Slot));
    kernels<StoppedChargeKernels>(exec).trace(context_.problem(), particles, counter, stopped_.data());
    if (context_.repeatable() || !exec.on_gpu()) order_.by_id(stopped_.data(), count);
  }
  fresh_.zero();
  context_.migration().begin({stopped_.data(), count});
  deposit(particles.grid(), {stopped_.data(), count});
  deposit(particles.grid(), context_.migration().finish());
  context_.halo().sum(fresh_, Parity::charge);
  smooth_centres(context_, context_.problem().smoothing.passes, fresh_, spare_);

  Fields& fields = state.fields;
  for (const Field* half : {&fields.coming_charge, &fresh_})
    combine(context_, 1, all_of(*half), 1, all_of(fields.held_charge));
  std::swap(fields.coming_charge, fresh_);
}

}  // namespace semipic::detail
