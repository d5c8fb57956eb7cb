#include "lib/maxwell/operator.hpp"

#include "lib/maxwell/operator_kernels.hpp"

namespace semipic {
namespace {

/// The share of a row of M that lies in the node's own block, in a uniform plasma.
double own_share(const Mesh& mesh, Shape shape) {
  double share = 1;
  for (int axis = 0; axis < 3; ++axis) {
    if (mesh.reach[axis] > 0) share *= shape == Shape::cic ? 2.0 / 3 : 11.0 / 20;
  }
  return share;
}

}  // namespace

FieldOperator::FieldOperator(const Context& context, Sweeper& sweeper, const SolverChoice& choice)
    : context_(context),
      sweeper_(sweeper),
      inner_(detail::inner_precision_of(choice, context.precision())),
      mass_(context, sweeper, choice),
      plasma_(context.exec(), Scalar::f32, 4 * sweeper.mesh().owned()),
      chebyshev_(context, sweeper, plasma_planes()),
      preconditioned_(choice.preconditioner != "none"),
      sketch_(choice.plasma) {}

void FieldOperator::set_mass(const Field& mass) {
  store_mass(mass);
  lump_mass();
}

void FieldOperator::lump_mass() {
  Executor& exec = context_.exec();
  const Problem& problem = context_.problem();
  const double scale = coefficients_of(problem).plasma / own_share(sweeper_.mesh(), problem.shape);
  kernels<OperatorKernels>(exec).lump_within(exec, sweeper_.mesh(), mass_.box(), mass_.full(), scale,
                                             plasma_planes());
  if (const auto& open = sweeper_.open_terms()) open->lump(plasma_planes());
}

void FieldOperator::apply(Vector x, Vector y, const int* skip) {
  ++applications_;
  Operand e{planes_of(x)};
  if (sweeper_.marches()) {
    apply_marching(x, y, skip);
  } else {
    e = sweeper_.stage(planes_of(x), sweeper_.scratch(x.scalar)[0], skip);
    apply_by_sweeps(e, x, y, skip);
  }
  if (const auto& open = sweeper_.open_terms()) open->add(e.planes, planes_of(y), skip);
}

// Outside the plasma's box the stencils may read stale values, but none that reaches a result.
void FieldOperator::apply_by_sweeps(const Operand& e, Vector x, Vector y, const int* skip) {
  Executor& exec = context_.exec();
  const OperatorKernels& table = kernels<OperatorKernels>(exec);
  const Coefficients coefficients = coefficients_of(context_.problem());
  const Smoothing& smoothing = context_.problem().smoothing;
  const Mesh& mesh = sweeper_.mesh();
  const PackedMass& mass = mass_.for_vectors(x.scalar);
  std::array<Field, 3>& scratch = sweeper_.scratch(x.scalar);

  if (smoothing.passes == 0) {
    return sweeper_.behind_halo(e, skip, [&](Sweep sweep) {
      sweep.plasma = mass_.box();
      table.apply(exec, sweep, coefficients, mass, e.planes, planes_of(x), planes_of(y));
    });
  }
  const NodeBox rows = mass_.box().grown(mesh, 2 * smoothing.passes + reach_of(context_.problem().shape));
  const Operand felt = sweeper_.smooth(e, smoothing.passes, scratch[1], scratch[2], skip, rows);
  Field& response = felt.field == &scratch[1] ? scratch[2] : scratch[1];
  sweeper_.behind_halo(felt, skip, [&](Sweep sweep) {
    sweep.box = rows;
    sweep.plasma = mass_.box();
    table.respond(exec, sweep, mass, felt.planes, planes_of(response));
  });
  const Operand current =
      sweeper_.smooth(operand_of(response), smoothing.passes - 1, scratch[1], scratch[2], skip, rows);
  sweeper_.behind_halo(current, skip, [&](Sweep sweep) {
    sweep.plasma = mass_.box().grown(mesh, smoothing.passes);
    table.finish(exec, sweep, coefficients, smoothing, current.planes, e.planes, planes_of(x), planes_of(y));
  });
}

void FieldOperator::apply_marching(Vector x, Vector y, const int* skip) {
  Executor& exec = context_.exec();
  const Mesh& mesh = sweeper_.mesh();
  const int passes = context_.problem().smoothing.passes;
  const NodeBox& plasma = mass_.box();
  if (passes == 0 && x.scalar == Scalar::f32 && plasma == NodeBox{}.grown(mesh, 0)) {
    return gpu_kernels<detail::MarchingMass>().apply(exec, {mesh, Part::all, skip, plasma},
                                                     coefficients_of(context_.problem()),
                                                     mass_.for_vectors(x.scalar), planes_of(x), planes_of(y));
  }
  const NodeBox reached = plasma.grown(mesh, passes);
  auto& [a, b, unused] = sweeper_.scratch(x.scalar);

  const Operand felt =
      sweeper_.march({planes_of(x)}, passes, a, b, skip, {}, plasma.grown(mesh, mesh.reach.x));
  Field& response = felt.field == &a ? b : a;
  gpu_kernels<detail::MarchingMass>().respond(exec, {mesh, Part::all, skip, plasma},
                                              mass_.for_vectors(x.scalar), felt.planes, planes_of(response));
  const Operand current = sweeper_.march(operand_of(response), passes, a, b, skip, plasma, reached);
  gpu_kernels<detail::MarchingCurls>().finish(exec, {mesh, Part::all, skip, {}, reached},
                                              coefficients_of(context_.problem()), current.planes,
                                              planes_of(x), planes_of(y));
}

std::optional<detail::SmallSystem> FieldOperator::small_system() {
  const Problem& problem = context_.problem();
  if (!context_.exec().on_gpu() || !sweeper_.alone() || scalar() != Scalar::f64 || !detail::is_small(problem))
    return {};
  auto& [a, b, unused] = sweeper_.scratch(Scalar::f64);
  return detail::SmallSystem{sweeper_.mesh(), coefficients_of(problem), problem.smoothing,
                             mass_.full(),    a.view<double>().data,    b.view<double>().data};
}

std::uint64_t FieldOperator::launch_version() const {
  const std::uint64_t own = chosen_           ? chosen_->launch_version()
                            : preconditioned_ ? chebyshev_.launch_version()
                                              : 1;
  return sweeper_.alone() && own != 0 ? mass_.version() << 32 | own : 0;
}

SparseRows FieldOperator::assemble() { return assemble_operator(context_, sweeper_.mesh(), mass_.full()); }

}  // namespace semipic
