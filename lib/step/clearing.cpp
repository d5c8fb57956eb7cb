#include "lib/step/clearing.hpp"

#include <utility>

namespace semipic {
namespace {

constexpr std::uint32_t all_kinds = ~0U;

std::uint32_t kinds_along_live_axes(const Layout& layout, Shape shape) {
  std::uint32_t kinds = 0;
  for (int kind = 0; kind < kinds_of(shape); ++kind) {
    const Int3 distance = distance_of(shape, kind);
    const auto is_used = [&](int axis) { return distance[axis] == 0 || layout.extent[axis] > 1; };
    if (is_used(0) && is_used(1) && is_used(2)) kinds |= 1U << kind;
  }
  return kinds;
}

}  // namespace

Clearing::Clearing(const Context& context, const Plan& plan) : context_(context) {
  // Below this many points, one launch for everything is quicker.
  constexpr std::size_t least_points = 4096;
  constexpr double most_filled = 0.5;
  const Layout& layout = context.layout();
  const Shape shape = context.problem().shape;
  if (!plan.stages.empty() || layout.size() < least_points) return;
  const bool flat = layout.extent.x == 1 || layout.extent.y == 1 || layout.extent.z == 1;
  if (flat && plan.deposit.folds_ignorable_axes) used_kinds_ = kinds_along_live_axes(layout, shape);
  const PlasmaSketch& plasma = plan.choice.solver.plasma;
  const Int3 cells = layout.particle_cells(shape);
  if (plasma.known && plasma.filled <= most_filled)
    occupied_ = Array<int>(context.exec(), static_cast<std::size_t>(cells.y) * cells.z);
}

void Clearing::clear(Moments& moments) {
  Executor& exec = context_.exec();
  const std::span<std::byte> mass = moments.mass.bytes().memory();
  if (!std::exchange(noted_, false)) return exec.zero_both(moments.current.bytes().memory(), mass);
  moments.current.zero();
  if (occupied_.size() > 0) {
    return kernels<detail::ClearingKernels>(exec).clear_rows(exec, moments.mass, context_.problem().shape,
                                                             used_kinds_, occupied_.data());
  }
  const std::size_t plane = mass.size() / moments.mass.planes();
  for (int first = 0, end = 0; first < moments.mass.planes(); first = ++end) {
    while ((used_kinds_ >> end & 1) != 0) ++end;
    exec.zero(mass.data() + first * plane, (end - first) * plane);
  }
}

void Clearing::note(const Particles& particles) {
  const Selection all = particles.all();
  const bool binned = all.begin != nullptr && all.tail_begin == all.tail_end;
  noted_ = binned && (occupied_.size() > 0 || used_kinds_ != all_kinds);
  if (!noted_ || occupied_.size() == 0) return;
  occupied_.zero();
  kernels<detail::ClearingKernels>(context_.exec()).mark_rows(particles, occupied_.data());
}

}  // namespace semipic
