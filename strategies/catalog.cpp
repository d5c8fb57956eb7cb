// The one list of strategies. The first entry of each kind is the plain one that the reference resembles.
#include "strategies/catalog.hpp"

#include "lib/exec/kernels.hpp"
#include "strategies/deposit/deposits.hpp"
#include "strategies/solver/solvers.hpp"
#include "strategies/sort/sorts.hpp"

#ifdef SEMIPIC_WITH_GPU
#define IF_GPU_BUILT(constructor) constructor
#else
#define IF_GPU_BUILT(constructor) nullptr
#endif

namespace semipic {
namespace {

template <class Interface>
using Constructor = std::function<std::unique_ptr<Interface>()>;

template <class Interface>
auto by_side(const Constructor<Interface>& on_cpu, const Constructor<Interface>& on_gpu) {
  return [=](const Context& context) { return context.exec().on_gpu() ? on_gpu() : on_cpu(); };
}

template <class Interface>
auto anywhere(const Constructor<Interface>& constructor) {
  return by_side(constructor, constructor);
}

auto rated(int rating) {
  return [=](const Variant& /*variant*/, const Workload& /*workload*/) { return rating; };
}

std::string without_matrix_cores(const Machine& machine) {
  constexpr int ampere = 80;
  if (machine.gpus == 0) return "it needs a GPU, and " + machine.no_gpu_reason + "; use deposit=sorted";
  if (machine.gpu_backend == Backend::cuda && machine.gpu_capability < ampere) {
    return "it needs the tensor cores of compute capability 8.0 or later; use deposit=sorted";
  }
  return {};
}

std::string mma_unsupported(const Variant& variant) {
  if (!is_gpu(variant.backend)) return "it needs GPU matrix cores; use deposit=sorted or deposit=moment";
  if (row_of(variant.precision).mass_compute == Scalar::f64) return {};
  return "its tiles are FP64, and this precision computes the mass matrix in FP32; use deposit=sorted, "
         "deposit=mma-tf32 with TSC, or precision=single-particles-moments-fields-double-mass";
}

std::string mma_tf32_unsupported(const Variant& variant) {
  if (variant.backend != Backend::cuda) return "it needs NVIDIA's TF32 tensor cores; use deposit=sorted";
  if (variant.shape != Shape::tsc) return "its 16x16x8 tiles are for shape=tsc; use deposit=mma";
  if (row_of(variant.precision).mass_compute == Scalar::f32) return {};
  return "it computes the mass matrix in TF32; use precision=single-particles-moments-fields, or deposit=mma";
}

std::string fused_unsupported(const Variant& variant) {
  return variant.quantities == Quantities::all ? "" : "it always deposits everything; use deposit=moment";
}

std::vector<SortEntry> sorts() {
  constexpr int counting_sort_bytes = sizeof(double) + sizeof(Slot);
  return {
      {{"none", "particles keep their order; for deposit=atomic", {}, {}, rated(0)},
       Order::unordered,
       Storage::list,
       0,
       anywhere<Sort>(make_no_sort)},
      {{"full", "counting sort of every particle, after migration (TPIC 5.3)", {}, {}, rated(1)},
       Order::binned,
       Storage::list,
       counting_sort_bytes,
       anywhere<Sort>(make_full_sort)},
      {{"partial",
        "counting sort of the residents while migrants travel; arrivals stay unsorted (TPIC 5.3)",
        {},
        {},
        rated(2)},
       Order::binned,
       Storage::list,
       counting_sort_bytes,
       anywhere<Sort>(make_partial_sort)},
      {{"incremental", "bins with slack; only particles that change cell move", {}, {}, rated(3)},
       Order::binned,
       Storage::bins,
       0,
       by_side<Sort>(make_incremental_cpu, nullptr /* make_incremental_gpu */)},
  };
}

std::vector<DepositEntry> deposits() {
  constexpr double tf32_epsilon = 0x1p-10;
  return {
      {{"atomic", "one thread per particle, atomic additions; needs no sort", {}, {}, rated(0)},
       Order::unordered,
       false,
       0,
       anywhere<Deposit>(make_atomic)},
      {{"sorted", "sums each cell's weight products with vector arithmetic; needs a sort", {}, {}, rated(1)},
       Order::binned,
       false,
       0,
       by_side<Deposit>(make_sorted_cpu, nullptr /* make_sorted_gpu */)},
      {{"mma", "the papers' FP64 8x8x4 matrix-core tiles; needs a GPU and a sort", mma_unsupported,
        without_matrix_cores, rated(2)},
       Order::binned,
       false,
       0,
       anywhere<Deposit>(IF_GPU_BUILT(make_mma_gpu))},
      {{"mma-tf32",
        "TF32 16x16x8 tiles for TSC, with errors near 1e-4; needs an NVIDIA GPU and a sort; never chosen by "
        "auto",
        mma_tf32_unsupported,
        without_matrix_cores,
        {}},
       Order::binned,
       false,
       tf32_epsilon,
       anywhere<Deposit>(IF_GPU_BUILT(make_mma_tf32_gpu))},
      {{"moment",
        "mass matrix, current and charge from one small matrix product per cell; needs a sort",
        {},
        {},
        rated(3)},
       Order::binned,
       false,
       0,
       by_side<Deposit>(make_moment_cpu, nullptr /* make_moment_gpu */)},
      {{"fused",
        "push, re-bin and moment deposit in one pass over memory; needs sort=incremental",
        fused_unsupported,
        {},
        rated(4)},
       Order::binned,
       true,
       0,
       by_side<Deposit>(make_fused_cpu, nullptr /* make_fused_gpu */)},
  };
}

}  // namespace

Registry catalog() { return {sorts(), deposits(), {gmres_entry()}}; }

}  // namespace semipic
