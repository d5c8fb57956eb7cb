#include "experiments/app/ceilings/ceilings.hpp"

#include <algorithm>

#include "lib/exec/array.hpp"
#include "lib/exec/kernels.hpp"

namespace semipic {
namespace {

constexpr std::size_t array_size = std::size_t{1} << 26;  // 512 MiB, far beyond the caches
constexpr double seconds_each = 0.4;  // of short trials, the best of which no other process has disturbed

}  // namespace

std::vector<Ceiling> measure_ceilings(Executor& exec) {
  Array<double> from(exec, array_size);
  Array<double> to(exec, array_size);
  from.zero();
  auto* stresses = cpu_stresses;
  if constexpr (gpu_built) {
    if (exec.on_gpu()) stresses = gpu_stresses;
  }
  std::vector<Ceiling> ceilings;
  for (const Stress& stress : stresses(exec, from.data(), to.data(), array_size)) {
    Ceiling best{stress.name};
    for (double spent = 0; spent < seconds_each;) {
      exec.stamp(0);
      stress.run();
      exec.stamp(1);
      const double seconds = exec.seconds_between(0, 1);
      best.per_second = std::max(best.per_second, stress.amount / seconds);
      spent += seconds;
    }
    ceilings.push_back(best);
  }
  return ceilings;
}

}  // namespace semipic
