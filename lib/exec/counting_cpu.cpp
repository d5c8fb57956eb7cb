#include <omp.h>

#include <numeric>

#include "lib/exec/counting.hpp"
#include "lib/exec/for_each.hpp"

namespace semipic {
namespace {

struct CpuCounting final : Counting {
  // Each thread reads every key and counts a range of its own, which needs no atomics and keeps the order.
  void rank(Executor& /*exec*/, const std::uint32_t* keys, std::size_t size, std::uint32_t key_limit,
            std::uint32_t* counts, std::uint32_t* ranks) const override {
#pragma omp parallel if (size >= 16 * least_parallel_work)
    {
      const std::uint64_t threads = omp_get_num_threads();
      const std::uint64_t thread = omp_get_thread_num();
      const auto first = static_cast<std::uint32_t>(key_limit * thread / threads);
      const auto width = static_cast<std::uint32_t>(key_limit * (thread + 1) / threads) - first;
      for (std::size_t i = 0; i < size; ++i) {
        if (keys[i] - first < width) ranks[i] = counts[keys[i]]++;
      }
    }
  }

  void exclusive_scan(Executor& /*exec*/, const std::uint32_t* values, std::size_t size,
                      std::uint32_t* sums) const override {
    std::exclusive_scan(values, values + size, sums, std::uint32_t{0});
  }
};

}  // namespace

SEMIPIC_EXPORT_KERNELS(Counting, CpuCounting)

}  // namespace semipic
