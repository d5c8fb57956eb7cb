#include "lib/maxwell/sweeper.hpp"

#include <algorithm>
#include <limits>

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

bool can_march(const Layout& layout, Backend backend) {
  const bool indexable = 3 * layout.size() <= std::numeric_limits<int>::max();
  return is_gpu(backend) && !has_neighbours(layout) && indexable && layout.extent.x > 1 &&
         layout.extent.y > 1;
}

Sweeper::Sweeper(const Context& context)
    : context_(context),
      mesh_(mesh_of(context.layout(), context.problem().shape)),
      alone_(!has_neighbours(context.layout())),
      overlaps_(context.parallel().overlap && !alone_),
      marches_(can_march(context.layout(), context.exec().backend())),
      passes_at_once_(passes_at_once(context, mesh_)) {
  if (context.problem().damps_fields()) open_terms_.emplace(context, mesh_);
}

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

Operand Sweeper::smooth(Operand input, int passes, Field& a, Field& b, const int* skip,
                        const NodeBox& rows) const {
  Executor& exec = context_.exec();
  Smoothing part = context_.problem().smoothing;
  for (int done = 0; done < passes; done += part.passes) {
    part.passes = std::min(passes - done, passes_at_once_);
    Field& output = input.field == &a ? b : a;
    behind_halo(input, skip, [&](Sweep sweep) {
      sweep.box = rows;
      kernels<SmoothingKernels>(exec).smooth(exec, sweep, part, output.planes(), input.planes,
                                             planes_of(output));
    });
    input = operand_of(output, input.parity);
  }
  return input;
}

Operand Sweeper::filter(Operand input, int passes, Field& a, Field& b) const {
  return marches() ? march(input, passes, a, b, nullptr, {}, {}) : smooth(input, passes, a, b);
}

Operand Sweeper::march(Operand input, int passes, Field& a, Field& b, const int* skip, NodeBox given,
                       const NodeBox& wanted) const {
  Mesh mesh = mesh_;
  if (input.parity == Parity::charge) {
    for (int axis = 0; axis < 3; ++axis) {
      mesh.pinned_low[axis] = detail::field_boundary(context_.layout().low[axis]).odd_nodal_charge() ? 1 : 0;
      mesh.pinned_high[axis] =
          detail::field_boundary(context_.layout().high[axis]).odd_nodal_charge() ? 1 : 0;
    }
  }
  Smoothing part = context_.problem().smoothing;
  using Filter = detail::MarchingFilter;
  // A third pass saves a launch, but its wider margins cost a large box more than that.
  constexpr std::int64_t large = 1'000'000;
  const NodeBox box = wanted.grown(mesh, 0);
  const int most = mesh.reach.z == 0                     ? Filter::most_flat_passes
                   : product(box.high - box.low) > large ? 2
                                                         : Filter::most_passes;
  for (int left = passes; left > 0; left -= part.passes) {
    part.passes = detail::pieces(left, detail::pieces(left, most));
    // Each launch makes what the later ones need, or only what is not zero if that is less.
    const NodeBox needed = wanted.grown(mesh, left - part.passes);
    const NodeBox reached = given.grown(mesh, part.passes);
    const bool less =
        left > part.passes && product(reached.high - reached.low) < product(needed.high - needed.low);
    const NodeBox made = less ? reached : needed;
    Field& output = input.field == &a ? b : a;
    gpu_kernels<Filter>().smooth(context_.exec(), {mesh, Part::all, skip, made, given}, part, output.planes(),
                                 input.planes, planes_of(output));
    given = made;
    input = operand_of(output, input.parity);
  }
  return input;
}

}  // namespace semipic
