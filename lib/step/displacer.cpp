#include "lib/step/displacer.hpp"

#include <algorithm>
#include <numbers>
#include <utility>

#include "lib/step/stopped_charge.hpp"

namespace semipic {
namespace {

Field scalar_field(const Context& context, Location location) {
  return {context.exec(), context.layout(), location, Scalar::f64, 1};
}

bool mirrors_charge_oddly(const Grid& grid) {
  return std::ranges::any_of(grid.boundaries, [](const auto& ends) {
    return detail::field_boundary(ends[0]).odd_charge || detail::field_boundary(ends[1]).odd_charge;
  });
}

/// A displacement changes the residual through S, so a wave that S reverses needs one more pass to turn it
/// back. Further passes would only weaken the correction.
int passes_for_sign(const Smoothing& smoothing) {
  return smoothing.stencil == 7 && smoothing.alpha < 0.5 ? smoothing.passes % 2 : 0;
}

}  // namespace

Displacer::Displacer(const Context& context)
    : context_(context),
      mesh_(mesh_of(context.layout(), context.problem().shape)),
      kernels_(kernels<DisplacerKernels>(context.exec())),
      electrons_(scalar_field(context, Location::node)),
      work_(scalar_field(context, Location::cell)),
      spare_(scalar_field(context, Location::cell)) {}

double Displacer::bytes(const Layout& layout, Scalar field) {
  return static_cast<double>(layout.size() * (5 * sizeof(double) + 3 * size_of(field)));
}

void Displacer::start(State& state) {
  GaussMemory& memory = state.gauss;
  deposit(state.particles, memory.latest);
  if (!memory.has_earlier) memory.background = background_of(state);
  complete(memory);
  if (memory.has_earlier) return make_shift(state);
  state.fields.shift.zero();
}

void Displacer::advance(State& state) {
  const Timers::Scope stage(context_.timers(), "gauss");
  GaussMemory& memory = state.gauss;
  std::swap(memory.earlier, memory.latest);
  memory.has_earlier = true;
  deposit(state.particles, memory.latest);
  complete(memory);
  make_shift(state);
}

void Displacer::deposit(const Particles& particles, Field& centres) {
  kernels<CentreChargeKernels>(context_.exec())
      .deposit(context_.problem(), particles, parts_, centres, electrons_);
}

void Displacer::complete(GaussMemory& memory) {
  if (memory.background != 0) {
    kernels<CentreChargeKernels>(context_.exec())
        .add_uniform(context_.exec(), context_.problem().shape, memory.background, memory.latest);
  }
  context_.halo().sum(memory.latest, Parity::charge);
  context_.halo().sum(electrons_, Parity::even);
}

// The latest charge is not folded yet, so its stored points add up to that of the rank's particles.
double Displacer::background_of(State& state) {
  const Grid& grid = context_.problem().grid;
  if (!mirrors_charge_oddly(grid)) return 0;
  Executor& exec = context_.exec();
  work_.zero();
  Mesh every_cell = mesh_;
  every_cell.open = 0;
  kernels_.residual(exec, grid, every_cell, state.fields.e, {}, work_);
  Array<double> sums(exec, 2);
  kernels_.total(exec, work_, sums.data());
  kernels_.total(exec, state.gauss.latest, sums.data() + 1);
  context_.sum_on_device(sums.data(), 2);
  const std::vector<double> totals = sums.download();
  return (totals[0] / (4 * std::numbers::pi) - totals[1]) / static_cast<double>(product(grid.cells));
}

void Displacer::make_shift(State& state) {
  const Problem& problem = context_.problem();
  Executor& exec = context_.exec();
  kernels_.mean(exec, state.gauss.earlier, state.gauss.latest, work_);
  detail::smooth_centres(context_, problem.smoothing.passes, work_, spare_);
  kernels_.residual(exec, problem.grid, mesh_, state.fields.e, state.fields.held_charge, work_);
  detail::smooth_centres(context_, passes_for_sign(problem.smoothing), work_, spare_);
  context_.halo().copy(work_, Parity::charge);
  kernels_.make_shift(exec, problem, mesh_, work_, electrons_, state.fields.shift);
  context_.halo().copy(state.fields.shift, Parity::electric);
}

}  // namespace semipic
