#include "lib/maxwell/sweeper.hpp"

#include <algorithm>

namespace semipic {
namespace {

bool has_neighbours(const Layout& layout) {
  return layout.has_neighbour(0) || layout.has_neighbour(1) || layout.has_neighbour(2);
}

/// Two passes at once save a launch and a trip through memory, but load more: a CPU takes 1.6 times as long.
int passes_at_once(const Context& context, const Mesh& mesh) {
  const bool one_ghost = mesh.ghost.x == 1 || mesh.ghost.y == 1 || mesh.ghost.z == 1;
  const bool possible = context.problem().smoothing.stencil == 7 && !one_ghost && mesh.reach.x > 0;
  return possible && context.exec().on_gpu() ? 2 : 1;
}

}  // namespace

Sweeper::Sweeper(const Context& context)
    : context_(context),
      mesh_(mesh_of(context.layout(), context.problem().shape)),
      overlaps_(context.parallel().overlap && has_neighbours(context.layout())),
      passes_at_once_(passes_at_once(context, mesh_)) {}

std::array<Field, 3>& Sweeper::scratch(Scalar scalar) {
  std::array<Field, 3>& fields = scratch_[static_cast<int>(scalar)];
  for (Field& field : fields) {
    if (field.planes() == 0) field = Field(context_.exec(), context_.layout(), Location::node, scalar, 3);
  }
  return fields;
}

void Sweeper::copy(Planes from, Planes to) const {
  Mesh without_walls = mesh_;
  without_walls.pinned_low = without_walls.pinned_high = {};
  kernels<SmoothingKernels>(context_.exec()).copy_unpinned(context_.exec(), {without_walls}, from, to);
}

void Sweeper::copy_unpinned(Planes from, Planes to, const int* skip) const {
  Executor& exec = context_.exec();
  kernels<SmoothingKernels>(exec).copy_unpinned(exec, {mesh_, Part::all, skip}, from, to);
}

Operand Sweeper::stage(Planes source, Field& spare, const int* skip) const {
  if (!mesh_.has_ghosts() && source.scalar == spare.scalar()) return {source};
  copy_unpinned(source, planes_of(spare), skip);
  return operand_of(spare);
}

Operand Sweeper::smooth(Operand input, int passes, Field& a, Field& b, const int* skip) const {
  Executor& exec = context_.exec();
  Smoothing part = context_.problem().smoothing;
  for (int done = 0; done < passes; done += part.passes) {
    part.passes = std::min(passes - done, passes_at_once_);
    Field& output = input.field == &a ? b : a;
    behind_halo(input, skip, [&](const Sweep& sweep) {
      kernels<SmoothingKernels>(exec).smooth(exec, sweep, part, output.planes(), input.planes,
                                             planes_of(output));
    });
    input = operand_of(output, input.parity);
  }
  return input;
}

}  // namespace semipic
