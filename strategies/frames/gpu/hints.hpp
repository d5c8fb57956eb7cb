// Hints to NVIDIA's compiler and caches. They change no result, and do nothing elsewhere.
#pragma once

#include "lib/exec/warp.hpp"

#if !defined(__HIPCC__) && !defined(SEMIPIC_EMULATED_LANES)
#define SEMIPIC_TAKES_HINTS
#endif

namespace semipic {

/// warp::lane, for a rare branch of a loop. What is computed from it stays in that branch, and holds no
/// register throughout the loop.
SEMIPIC_DEVICE int unhoisted_lane() {
  int lane = warp::lane();
#ifdef SEMIPIC_TAKES_HINTS
  asm volatile("mov.u32 %0, %%laneid;" : "=r"(lane));
  __builtin_assume(lane >= 0 && lane < warp::size);
#endif
  return lane;
}

/// A store that the cache need not keep, which leaves it to the values that other warps have yet to read.
template <class T>
SEMIPIC_DEVICE void store_once(T* address, T value) {
#ifdef SEMIPIC_TAKES_HINTS
  __stcs(address, value);
#else
  *address = value;
#endif
}

}  // namespace semipic

#undef SEMIPIC_TAKES_HINTS
