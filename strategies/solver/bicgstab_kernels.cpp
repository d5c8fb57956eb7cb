#include "lib/exec/dispatch.hpp"
#include "strategies/solver/bicgstab_phases.hpp"

namespace semipic {
namespace {

using namespace detail;
using namespace bicgstab;

template <template <class> class Phase, class T>
void run_phase(Executor& exec, const BicgstabWork& work, const SumOverRanks& sum_over_ranks) {
  const Phase<T> phase{packs_of<T>(work)};
  const Close<Phase<T>> close{work.state};
  const PackedSums sums{work.state->sums, work.partial, work.parts_done, BicgstabWork::most_parts};
  sum_packs<T>(exec, work.vectors.r.size, phase, sums, close, !sum_over_ranks);
  if (!sum_over_ranks) return;
  sum_over_ranks(sums.totals, Phase<T>::terms);
  for_each(exec, 1, close);
}

struct Kernels final : BicgstabKernels {
  void begin(Executor& exec, const BicgstabWork& work, Vector residual, double norm,
             double target) const override {
    with_scalar(work.vectors.r.scalar, [&](auto real) {
      for_each(exec, residual.size, Begin<decltype(real)>{work, residual.as<double>(), 1 / norm, target});
    });
  }
  void run(Executor& exec, const BicgstabWork& work, BicgstabPhase phase,
           const SumOverRanks& sum_over_ranks) const override {
    with_scalar(work.vectors.r.scalar, [&](auto real) {
      using T = decltype(real);
      if (phase == BicgstabPhase::alpha) run_phase<FindAlpha, T>(exec, work, sum_over_ranks);
      if (phase == BicgstabPhase::half_step) run_phase<HalfStep, T>(exec, work, sum_over_ranks);
      if (phase == BicgstabPhase::omega) run_phase<FindOmega, T>(exec, work, sum_over_ranks);
      if (phase == BicgstabPhase::full_step) run_phase<FullStep, T>(exec, work, sum_over_ranks);
    });
  }
  void look(Executor& exec, const BicgstabWork& work, double norm, bool cut_short, Vector x,
            BicgstabState* seen) const override {
    const BicgstabVectors& v = work.vectors;
    with_scalar(v.r.scalar, [&](auto real) {
      using T = decltype(real);
      for_each(exec, x.size,
               Correct<T>{work.state, v.correction.as<T>(), v.p_hat.as<T>(), norm, cut_short, x.as<double>(),
                          seen});
    });
  }
};

}  // namespace

SEMIPIC_EXPORT_KERNELS(detail::BicgstabKernels, Kernels)

}  // namespace semipic
