#include "lib/step/clearing.hpp"

#include <utility>

namespace semipic {

Clearing::Clearing(const Context& context, const PlasmaSketch& plasma, bool only_deposits) : context_(context) {
  constexpr double most_filled = 0.5;
  if (!only_deposits || !plasma.known || plasma.filled > most_filled) return;
  const Int3 cells = context.layout().particle_cells(context.problem().shape);
  occupied_ = Array<int>(context.exec(), static_cast<std::size_t>(cells.y) * cells.z);
}

void Clearing::clear(Moments& moments) {
  Executor& exec = context_.exec();
  if (!std::exchange(noted_, false))
    return exec.zero_both(moments.current.bytes().memory(), moments.mass.bytes().memory());
  moments.current.zero();
  kernels<detail::ClearingKernels>(exec).clear_rows(exec, moments.mass, context_.problem().shape, occupied_.data());
}

void Clearing::note(const Particles& particles) {
  const Selection all = particles.all();
  noted_ = occupied_.size() > 0 && all.begin != nullptr && all.tail_begin == all.tail_end;
  if (!noted_) return;
  occupied_.zero();
  kernels<detail::ClearingKernels>(context_.exec()).mark_rows(particles, occupied_.data());
}

}  // namespace semipic
