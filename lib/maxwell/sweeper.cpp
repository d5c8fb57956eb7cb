#include "lib/maxwell/sweeper.hpp"

#include "lib/maxwell/smoothing_kernels.hpp"

namespace semipic {
namespace {

bool has_neighbours(const Layout& layout) {
  for (int axis = 0; axis < 3; ++axis) {
    if (layout.low[axis] == Edge::neighbour || layout.high[axis] == Edge::neighbour) return true;
  }
  return false;
}

}  // namespace

Sweeper::Sweeper(const Context& context)
    : context_(context),
      mesh_(mesh_of(context.layout(), context.problem().shape)),
      overlaps_(context.parallel().overlap && has_neighbours(context.layout())) {}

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
  for (int pass = 0; pass < passes; ++pass) {
    Field& output = input.field == &a ? b : a;
    behind_halo(input, skip, [&](const Sweep& sweep) {
      kernels<SmoothingKernels>(exec).smooth(exec, sweep, context_.problem().smoothing, output.planes(),
                                             input.planes, planes_of(output));
    });
    input = operand_of(output, input.parity);
  }
  return input;
}

}  // namespace semipic
