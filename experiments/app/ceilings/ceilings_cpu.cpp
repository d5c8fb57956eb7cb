// The CPU's stresses, on all threads and with the instruction set of its deposits.
#include "experiments/app/ceilings/ceilings.hpp"
#include "strategies/frames/cpu/instruction_set.hpp"

namespace semipic {
namespace {

constexpr int rounds = 1 << 18;
constexpr int chains = 12;  // enough independent sums to hide the latency of two FMA units

/// The numbers at `from` are unknown to the compiler, which therefore can neither merge nor drop a chain.
template <class Isa>
void multiply_and_add(const double* from, double* to) {
  Isa::run([&] {
    const auto factor = cpu::load<Isa::lanes>(from);
    cpu::Pack<double, Isa::lanes> sums[chains];
    SEMIPIC_UNROLL
    for (int i = 0; i < chains; ++i) sums[i] = cpu::load<Isa::lanes>(from + i);
    for (int round = 0; round < rounds; ++round) {
      SEMIPIC_UNROLL
      for (int i = 0; i < chains; ++i) sums[i] = sums[i] * factor + factor;
    }
    SEMIPIC_UNROLL
    for (int i = 0; i < chains; ++i) cpu::store(to + i * Isa::lanes, sums[i]);
  });
}

}  // namespace

std::vector<Stress> cpu_stresses(Executor& exec, const double* from, double* to, std::size_t count) {
  // Adding reads `to` as well, which a plain store would do unseen.
  const auto add = [=] {
#pragma omp parallel for simd schedule(static)
    for (std::size_t i = 0; i < count; ++i) to[i] += from[i];
  };
  std::fill_n(to, count, 0.0);
  std::vector<Stress> stresses{{"bytes_per_second", 3.0 * sizeof(double) * count, add}};
  const int threads = exec.processors();
  cpu::with_simd(cpu::chosen_simd(), [&]<class Isa>(Isa) {
    const auto compute = [=] {
#pragma omp parallel for schedule(static)
      for (int thread = 0; thread < threads; ++thread) {
        multiply_and_add<Isa>(from, to + thread * chains * Isa::lanes);
      }
    };
    stresses.push_back({"vector_flops", 2.0 * rounds * chains * Isa::lanes * threads, compute});
  });
  return stresses;
}

}  // namespace semipic
