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

FieldOperator::FieldOperator(const Context& context, Sweeper& sweeper)
    : context_(context),
      sweeper_(sweeper),
      mass_(packed_mass_of(sweeper.mesh(), row_of(context.precision()).mass)),
      mass_values_(context.exec(), mass_.scalar, mass_.size()),
      plasma_(context.exec(), Scalar::f32, 4 * sweeper.mesh().owned()),
      chebyshev_(context, sweeper, plasma_planes()) {
  mass_.data = mass_values_.bytes().data();
}

void FieldOperator::set_mass(const Field& mass) {
  Executor& exec = context_.exec();
  const Problem& problem = context_.problem();
  const double scale = coefficients_of(problem).plasma / own_share(sweeper_.mesh(), problem.shape);
  kernels<OperatorKernels>(exec).pack(exec, mass, problem.shape, mass_);
  kernels<OperatorKernels>(exec).lump(exec, sweeper_.mesh(), mass_, scale, plasma_planes());
}

void FieldOperator::apply(Vector x, Vector y, const int* skip) {
  Executor& exec = context_.exec();
  const OperatorKernels& table = kernels<OperatorKernels>(exec);
  const Coefficients coefficients = coefficients_of(context_.problem());
  const Smoothing& smoothing = context_.problem().smoothing;
  std::array<Field, 3>& scratch = sweeper_.scratch(x.scalar);

  const Operand e = sweeper_.stage(planes_of(x), scratch[0], skip);
  if (smoothing.passes == 0) {
    return sweeper_.behind_halo(e, skip, [&](const Sweep& sweep) {
      table.apply(exec, sweep, coefficients, mass_, e.planes, planes_of(x), planes_of(y));
    });
  }
  const Operand felt = sweeper_.smooth(e, smoothing.passes, scratch[1], scratch[2], skip);
  Field& response = felt.field == &scratch[1] ? scratch[2] : scratch[1];
  sweeper_.behind_halo(felt, skip, [&](const Sweep& sweep) {
    table.respond(exec, sweep, mass_, felt.planes, planes_of(response));
  });
  const Operand current =
      sweeper_.smooth(operand_of(response), smoothing.passes - 1, scratch[1], scratch[2], skip);
  sweeper_.behind_halo(current, skip, [&](const Sweep& sweep) {
    table.finish(exec, sweep, coefficients, smoothing, current.planes, e.planes, planes_of(x), planes_of(y));
  });
}

SparseRows FieldOperator::assemble() { return assemble_operator(context_, sweeper_.mesh(), mass_); }

}  // namespace semipic
