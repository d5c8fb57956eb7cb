// Counting the bits of a word, on the host or a GPU.
#pragma once

#include <cstdint>

#include "lib/core/portable.hpp"

namespace semipic::detail {

SEMIPIC_HD std::uint32_t ones(std::uint32_t word) {
#ifdef __CUDA_ARCH__
  return __popc(word);
#else
  return __builtin_popcount(word);
#endif
}

/// The place of the lowest bit that is set. There must be one.
SEMIPIC_HD std::uint32_t lowest_one(std::uint32_t word) {
#ifdef __CUDA_ARCH__
  return __ffs(static_cast<int>(word)) - 1;
#else
  return __builtin_ctz(word);
#endif
}

}  // namespace semipic::detail
