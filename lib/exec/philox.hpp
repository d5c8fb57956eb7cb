// Random123's Philox generator, callable on the host and on either vendor's GPU.
#pragma once

#ifdef __HIPCC__
#define R123_CUDA_DEVICE __host__ __device__
#define R123_ASSERT(condition)  // device code cannot call the C library's assert
#endif
#define R123_USE_SSE 0
#include <Random123/philox.h>
