// The two steps of a counting sort. Each backend has its own: counting_cpu.cpp and counting_gpu.cpp.
#pragma once

#include <cstddef>
#include <cstdint>

#include "lib/exec/kernels.hpp"

namespace semipic {

struct Counting : KernelTable {
  /// ranks[i] = counts[keys[i]]++ for each key below `key_limit`; other keys are passed over.
  /// On the CPU, equal keys are ranked in their order.
  virtual void rank(Executor& exec, const std::uint32_t* keys, std::size_t size, std::uint32_t key_limit,
                    std::uint32_t* counts, std::uint32_t* ranks) const = 0;
  /// The same for keys that come in no order.
  virtual void rank_scattered(Executor& exec, const std::uint32_t* keys, std::size_t size,
                              std::uint32_t key_limit, std::uint32_t* counts, std::uint32_t* ranks) const {
    rank(exec, keys, size, key_limit, counts, ranks);
  }
  /// sums[i] = values[0] + ... + values[i - 1]. The two may be the same array.
  virtual void exclusive_scan(Executor& exec, const std::uint32_t* values, std::size_t size,
                              std::uint32_t* sums) const = 0;
};

/// On a GPU only.
struct PairSorting : KernelTable {
  struct Pairs {
    std::uint32_t *keys, *values;
  };
  /// A stable sort by the lowest `bits` of the keys. It overwrites `pairs` and `spare`, and returns the one
  /// that holds the result.
  virtual Pairs sort(Executor& exec, Pairs pairs, Pairs spare, std::uint32_t size, int bits) const = 0;
};

}  // namespace semipic
