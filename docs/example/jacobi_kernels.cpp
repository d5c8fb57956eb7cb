// The kernel of jacobi.hpp. The file's name has it compiled for the CPU and for the GPU.
#include <semipic/kernels.hpp>

#include "jacobi.hpp"

namespace semipic {
namespace {

template <class T>
struct Divide {
  const T* r;
  const float* plasma;
  double weight;
  T* z;
  SEMIPIC_HD void operator()(std::size_t i) const { z[i] = static_cast<T>(r[i] / (1 + weight * plasma[i])); }
};

struct Kernels final : JacobiKernels {
  void divide(Executor& exec, Vector r, const float* plasma, double weight, Vector z) const override {
    with_scalar(r.scalar, [&]<class T>(T) {
      for_each(exec, r.size, Divide<T>{r.as<T>(), plasma, weight, z.as<T>()});
    });
  }
};

}  // namespace

SEMIPIC_EXPORT_KERNELS(JacobiKernels, Kernels)

}  // namespace semipic
