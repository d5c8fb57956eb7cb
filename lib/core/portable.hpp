// What differs between the compilers of code that runs on both the host and a GPU.
#pragma once

#include <cmath>

#if defined(__CUDACC__) || defined(__HIPCC__)
#define SEMIPIC_COMPILING_FOR_GPU
#define SEMIPIC_HD __host__ __device__ inline __attribute__((always_inline))
#define SEMIPIC_UNROLL _Pragma("unroll")
#define SEMIPIC_ROLLED _Pragma("unroll 1")
#elif defined(__clang__)
#define SEMIPIC_HD inline __attribute__((always_inline))
#define SEMIPIC_UNROLL
#define SEMIPIC_ROLLED
#else
#define SEMIPIC_HD inline __attribute__((always_inline))
#define SEMIPIC_UNROLL _Pragma("GCC unroll 32")
#define SEMIPIC_ROLLED _Pragma("GCC unroll 1")
#endif

namespace semipic {

/// 1 / x from 1e-300 to 1e300, to within rounding. On NVIDIA this skips the division's branch for subnormal
/// numbers.
template <class Real>
SEMIPIC_HD Real reciprocal(Real x) {
#if defined(__CUDA_ARCH__) && !defined(SEMIPIC_EMULATED_LANES)
  if constexpr (sizeof(Real) == sizeof(double)) {
    double guess;  // good to 20 bits
    asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(guess) : "d"(x));
    const double error = fma(-x, guess, 1.0);
    return fma(guess, fma(error, error, error), guess);
  } else {
    return __frcp_rn(x);
  }
#else
  return 1 / x;
#endif
}

}  // namespace semipic
