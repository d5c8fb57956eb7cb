// FP16 as a storage format: it is converted to and from FP32, and has no arithmetic of its own.
#pragma once

#include <cstdint>

#include "lib/core/portable.hpp"

#if defined(__F16C__) && !defined(SEMIPIC_COMPILING_FOR_GPU)
#include <immintrin.h>
#define SEMIPIC_WITH_F16C
#endif

namespace semipic::detail {

struct Half {
  static constexpr float largest = 65504;
  std::uint16_t bits;

  SEMIPIC_HD explicit operator float() const;
};

#if defined(__CUDACC__) && !defined(SEMIPIC_EMULATED_LANES)
// The host pass of a CUDA file never converts.
SEMIPIC_HD Half::operator float() const {
  float value = 0;
#ifdef __CUDA_ARCH__
  asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
#endif
  return value;
}
SEMIPIC_HD Half nearest_half([[maybe_unused]] float value) {
  Half half{};
#ifdef __CUDA_ARCH__
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(half.bits) : "f"(value));
#endif
  return half;
}
#elif defined(SEMIPIC_WITH_F16C)
SEMIPIC_HD Half::operator float() const { return _cvtsh_ss(bits); }
SEMIPIC_HD Half nearest_half(float value) { return {_cvtss_sh(value, _MM_FROUND_TO_NEAREST_INT)}; }
#else
SEMIPIC_HD Half::operator float() const { return __builtin_bit_cast(_Float16, bits); }
SEMIPIC_HD Half nearest_half(float value) {
  return {__builtin_bit_cast(std::uint16_t, static_cast<_Float16>(value))};
}
#endif

/// Values beyond the range become its ends.
SEMIPIC_HD Half to_half(float value) {
  return nearest_half(value > Half::largest    ? Half::largest
                      : value < -Half::largest ? -Half::largest
                                               : value);
}

}  // namespace semipic::detail
