// The kernels on flat vectors.
#include "lib/core/box.hpp"
#include "lib/exec/dispatch.hpp"
#include "lib/exec/for_each.hpp"
#include "lib/maxwell/site.hpp"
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
      const double residual = in.from_zero ? in.rhs[i] : in.rhs[i] - product[i];
      product[i] = residual;
      sums[ResidualSums::rhs] += square(in.rhs[i]);
      sums[ResidualSums::residual] += square(residual);
      sums[ResidualSums::terms_of_product] += square(row_norm * (in.from_zero ? 0 : in.x[i]));
      if (in.sums_plasma) sums[ResidualSums::plasma] += in.plasma[i];
    }
  }
};

struct Energy {
  Mesh mesh;
  ResidualInputs in;
  const double* residual;

  SEMIPIC_HD void operator()(std::size_t node, Sums<EnergySums::count>& sums) const {
    const NodeSite<OneLane<double>> site{mesh, point_at(static_cast<int>(node), mesh.nodes)};
    SEMIPIC_UNROLL
    for (int component = 0; component < 3; ++component) {
      const std::size_t i = component * mesh.owned() + node;
      const double x = site.volume() * in.scale * in.x[i];
      sums[EnergySums::x_residual] += x * (in.scale * residual[i]);
      sums[EnergySums::x_rhs] += x * (in.scale * in.rhs[i]);
      sums[EnergySums::residual_rhs] += (in.scale * residual[i]) * (in.scale * in.rhs[i]);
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
  void energy_sums(Executor& exec, const Mesh& mesh, const ResidualInputs& inputs, Vector residual,
                   double* sums) const override {
    sum<EnergySums::count>(exec, mesh.owned(), Energy{mesh, inputs, residual.as<double>()}, sums);
  }
};

}  // namespace

SEMIPIC_EXPORT_KERNELS(VectorKernels, Kernels)

}  // namespace semipic
