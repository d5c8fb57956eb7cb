// Marks for code that is compiled for both the host and a GPU.
#pragma once

#if defined(__CUDACC__) || defined(__HIPCC__)
#define SEMIPIC_HD __host__ __device__ inline __attribute__((always_inline))
#define SEMIPIC_UNROLL _Pragma("unroll")
#elif defined(__clang__)
#define SEMIPIC_HD inline __attribute__((always_inline))
#define SEMIPIC_UNROLL
#else
#define SEMIPIC_HD inline __attribute__((always_inline))
#define SEMIPIC_UNROLL _Pragma("GCC unroll 32")
#endif
