// The kernels on flat vectors.
#include "lib/exec/dispatch.hpp"
#include "lib/exec/for_each.hpp"
#include "lib/maxwell/vectors.hpp"

namespace semipic {
namespace {

template <class X, class Y>
struct Combine {
  double a, b;
  const X* x;
  Y* y;
  SEMIPIC_HD void operator()(std::size_t i) const {
    y[i] = static_cast<Y>(b == 0 ? a * x[i] : a * x[i] + b * y[i]);
  }
};

template <class X, class Y>
struct Dot {
  const X* x;
  const Y* y;
  SEMIPIC_HD void operator()(std::size_t i, Sums<1>& sums) const { sums[0] += double{x[i]} * y[i]; }
};

struct Residual {
  ResidualInputs in;
  double* product;
  std::size_t nodes;

  SEMIPIC_HD double square(double value) const { return (in.scale * value) * (in.scale * value); }
  SEMIPIC_HD void operator()(std::size_t node, Sums<ResidualSums::count>& sums) const {
    const double row_norm = in.vacuum_norm + in.plasma[3 * nodes + node];
    SEMIPIC_UNROLL
    for (int component = 0; component < 3; ++component) {
      const std::size_t i = component * nodes + node;
      const double residual = in.rhs[i] - product[i];
      product[i] = residual;
      sums[ResidualSums::rhs] += square(in.rhs[i]);
      sums[ResidualSums::residual] += square(residual);
      sums[ResidualSums::terms_of_product] += square(row_norm * in.x[i]);
      sums[ResidualSums::plasma] += in.plasma[i];
    }
  }
};

struct Kernels final : VectorKernels {
  void combine(Executor& exec, double a, Vector x, double b, Vector y) const override {
    with_scalar(x.scalar, [&](auto from) {
      with_scalar(y.scalar, [&](auto to) {
        using X = decltype(from);
        using Y = decltype(to);
        for_each(exec, x.size, Combine<X, Y>{a, b, x.as<X>(), y.as<Y>()});
      });
    });
  }
  void dot(Executor& exec, Vector x, Vector y, double* total) const override {
    with_scalar(x.scalar, [&](auto left) {
      with_scalar(y.scalar, [&](auto right) {
        using X = decltype(left);
        using Y = decltype(right);
        sum<1>(exec, x.size, Dot<X, Y>{x.as<X>(), y.as<Y>()}, total);
      });
    });
  }
  void residual(Executor& exec, const ResidualInputs& inputs, Vector product, double* sums) const override {
    const std::size_t nodes = product.size / 3;
    sum<ResidualSums::count>(exec, nodes, Residual{inputs, product.as<double>(), nodes}, sums);
  }
};

}  // namespace

SEMIPIC_EXPORT_KERNELS(VectorKernels, Kernels)

}  // namespace semipic
