#include "lib/maxwell/vectors.hpp"

namespace semipic {

void combine(const Context& context, double a, Vector x, double b, Vector y) {
  kernels<VectorKernels>(context.exec()).combine(context.exec(), a, x, b, y);
}

double dot(const Context& context, Vector x, Vector y) {
  Executor& exec = context.exec();
  const Array<double> sum(exec, 1);
  kernels<VectorKernels>(exec).dot(exec, x, y, sum.data());
  context.sum_on_device(sum.data(), 1);
  return sum.download()[0];
}

}  // namespace semipic
