#include "lib/step/displacer.hpp"

#include <algorithm>
#include <numbers>
#include <utility>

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

}  // namespace

Displacer::Displacer(const Context& context, Sweeper& sweeper)
    : context_(context),
      sweeper_(sweeper),
      kernels_(kernels<DisplacerKernels>(context.exec())),
      electrons_(scalar_field(context, Location::node)),
      centres_{scalar_field(context, Location::cell), scalar_field(context, Location::cell)} {}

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
  Field& divergence = centres_[0];
  divergence.zero();
  kernels_.residual(exec, grid, sweeper_.mesh(), state.fields.e, divergence);
  Array<double> sums(exec, 2);
  kernels_.total(exec, divergence, sums.data());
  kernels_.total(exec, state.gauss.latest, sums.data() + 1);
  context_.sum_on_device(sums.data(), 2);
  const std::vector<double> totals = sums.download();
  return (totals[0] / (4 * std::numbers::pi) - totals[1]) / static_cast<double>(product(grid.cells));
}

// The filter's kernel is a plain stencil over filled ghosts, so it serves the centres as it does the nodes.
Field& Displacer::smoothed_mean(const GaussMemory& memory) {
  Executor& exec = context_.exec();
  Field *from = &centres_.front(), *to = &centres_.back();
  kernels_.mean(exec, memory.earlier, memory.latest, *from);
  Mesh cells = sweeper_.mesh();
  cells.nodes = context_.layout().cells;
  Smoothing once = context_.problem().smoothing;
  for (int left = std::exchange(once.passes, 1); left > 0; --left, std::swap(from, to)) {
    context_.halo().copy(*from, Parity::charge);
    kernels<SmoothingKernels>(exec).smooth(exec, {cells}, once, 1, planes_of(*from), planes_of(*to));
  }
  return *from;
}

void Displacer::make_shift(State& state) {
  const Problem& problem = context_.problem();
  Executor& exec = context_.exec();
  Field& residual = smoothed_mean(state.gauss);
  kernels_.residual(exec, problem.grid, sweeper_.mesh(), state.fields.e, residual);
  context_.halo().copy(residual, Parity::charge);
  std::array<Field, 3>& scratch = sweeper_.scratch(Scalar::f64);
  kernels_.gradient(exec, problem.grid, sweeper_.mesh(), residual, scratch[0]);
  const Operand slope =
      sweeper_.filter(operand_of(scratch[0]), problem.smoothing.passes, scratch[0], scratch[1]);
  kernels_.make_shift(exec, problem.grid, sweeper_.mesh(), slope.planes, electrons_, state.fields.shift);
  context_.halo().copy(state.fields.shift, Parity::electric);
}

}  // namespace semipic
