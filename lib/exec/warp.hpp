// Operations across a warp of 32 lanes (NVIDIA) or a wavefront of 64 (AMD). Every lane must call them.
#pragma once

#include <cstdint>

#include "lib/exec/vendor.hpp"

namespace semipic::warp {

#ifdef __HIPCC__
inline constexpr int size = 64;
using Mask = std::uint64_t;
/// The second argument of __launch_bounds__. AMD gives it another meaning, and it has not been tuned there.
constexpr int resident_blocks(int /*wanted*/) { return 1; }

SEMIPIC_DEVICE Mask ballot(bool vote) { return __ballot(vote); }
SEMIPIC_DEVICE int count(Mask mask) { return static_cast<int>(__popcll(mask)); }
SEMIPIC_DEVICE int lowest(Mask mask) {
  return static_cast<int>(__ffsll(static_cast<unsigned long long>(mask))) - 1;
}
SEMIPIC_DEVICE int highest(Mask mask) { return size - 1 - __clzll(static_cast<long long>(mask)); }
template <class T>
SEMIPIC_DEVICE T from_lane(T value, int lane) {
  return __shfl(value, lane);
}
template <class T>
SEMIPIC_DEVICE T from_xor(T value, int bits) {
  return __shfl_xor(value, bits);
}
/// Orders the lanes' accesses to shared and global memory.
SEMIPIC_DEVICE void sync() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
  __builtin_amdgcn_wave_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}
#else
inline constexpr int size = 32;
using Mask = std::uint32_t;
inline constexpr Mask all_lanes = ~Mask{0};
constexpr int resident_blocks(int wanted) { return wanted; }

SEMIPIC_DEVICE Mask ballot(bool vote) { return __ballot_sync(all_lanes, vote); }
SEMIPIC_DEVICE int count(Mask mask) { return __popc(mask); }
SEMIPIC_DEVICE int lowest(Mask mask) { return __ffs(static_cast<int>(mask)) - 1; }
SEMIPIC_DEVICE int highest(Mask mask) { return size - 1 - __clz(static_cast<int>(mask)); }
template <class T>
SEMIPIC_DEVICE T from_lane(T value, int lane) {
  return __shfl_sync(all_lanes, value, lane);
}
template <class T>
SEMIPIC_DEVICE T from_xor(T value, int bits) {
  return __shfl_xor_sync(all_lanes, value, bits);
}
/// Orders the lanes' accesses to shared and global memory.
SEMIPIC_DEVICE void sync() { __syncwarp(); }
#endif

SEMIPIC_DEVICE int lane() { return static_cast<int>(threadIdx.x) % size; }
SEMIPIC_DEVICE int index_in_block() { return static_cast<int>(threadIdx.x) / size; }
/// How many lanes of `mask` lie below this one.
SEMIPIC_DEVICE int rank_in(Mask mask) { return count(mask & ((Mask{1} << lane()) - 1)); }

/// The lanes that hold the same value as this one.
SEMIPIC_DEVICE Mask peers(std::uint32_t value) {
#ifdef __HIPCC__
  Mask mine = 0;
  for (Mask left = ~Mask{0}; left != 0;) {
    const bool same = value == from_lane(value, lowest(left));
    const Mask group = ballot(same);
    if (same) mine = group;
    left &= ~group;
  }
  return mine;
#else
  return __match_any_sync(all_lanes, value);
#endif
}

/// Every lane gets the total.
template <class T>
SEMIPIC_DEVICE T sum(T value) {
#pragma unroll
  for (int bits = size / 2; bits > 0; bits /= 2) value += from_xor(value, bits);
  return value;
}

}  // namespace semipic::warp
