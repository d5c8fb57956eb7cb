// The CUDA or HIP runtime under one spelling: SEMIPIC_GPU(Malloc) is cudaMalloc or hipMalloc.
#pragma once

#include <string>

#include "lib/core/choice.hpp"
#include "lib/core/error.hpp"
#include "lib/exec/executor.hpp"

#ifdef __HIPCC__
#include <hip/hip_runtime.h>
#define SEMIPIC_GPU(name) hip##name
#else
#include <cuda_runtime.h>
#define SEMIPIC_GPU(name) cuda##name
#endif

#define SEMIPIC_DEVICE __device__ inline __attribute__((always_inline))

namespace semipic::gpu {

#ifdef __HIPCC__
inline constexpr Backend backend = Backend::hip;
#else
inline constexpr Backend backend = Backend::cuda;
#endif

using Stream = SEMIPIC_GPU(Stream_t);

inline Stream stream_of(const Executor& exec) { return static_cast<Stream>(exec.stream()); }

inline void check(SEMIPIC_GPU(Error_t) status, const char* action) {
  if (status != SEMIPIC_GPU(Success)) {
    throw Failure(std::string("the GPU failed ") + action + ": " + SEMIPIC_GPU(GetErrorString)(status));
  }
}

/// Queues `kernel(arguments...)`; nothing, if there are no blocks.
template <class... Parameters, class... Arguments>
void launch(const Executor& exec, void (*kernel)(Parameters...), std::size_t blocks, int threads,
            const Arguments&... arguments) {
  if (blocks == 0) return;
#ifdef SEMIPIC_EMULATED_LANES
  emulator::launch(stream_of(exec), blocks, threads, [&] { kernel(arguments...); });
#else
  kernel<<<static_cast<unsigned>(blocks), threads, 0, stream_of(exec)>>>(arguments...);
#endif
  check(SEMIPIC_GPU(GetLastError)(), "to launch a kernel");
}

constexpr std::size_t blocks_for(std::size_t items, std::size_t per_block) {
  return (items + per_block - 1) / per_block;
}

}  // namespace semipic::gpu
