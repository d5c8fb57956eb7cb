// The loops of for_each.hpp on a GPU.
#pragma once

#include <algorithm>
#include <cstddef>
#include <type_traits>

#include "lib/exec/warp.hpp"

namespace semipic {
inline namespace gpu_side {

inline constexpr Side this_side = Side::gpu;
inline constexpr int loop_threads = 256;

template <class T>
SEMIPIC_HD T atomic_add(T* address, T value) {
#if defined(__HIP_DEVICE_COMPILE__)
  if constexpr (std::is_floating_point_v<T>) {
    return unsafeAtomicAdd(address, value);  // the hardware instruction; safe in memory from hipMalloc
  } else {
    return __atomic_fetch_add(address, value, __ATOMIC_RELAXED);
  }
#elif defined(__CUDA_ARCH__)
  if constexpr (std::is_integral_v<T> && sizeof(T) == 8) {
    return static_cast<T>(
        atomicAdd(reinterpret_cast<unsigned long long*>(address), static_cast<unsigned long long>(value)));
  } else {
    return atomicAdd(address, value);
  }
#else
  __builtin_trap();  // the host pass of a GPU file never runs a kernel body
  return *address + value;
#endif
}

template <class Body>
__global__ void __launch_bounds__(loop_threads) run_each(std::size_t count, Body body) {
  const std::size_t i = std::size_t{blockIdx.x} * loop_threads + threadIdx.x;
  if (i < count) body(i);
}

template <class Body>
__global__ void __launch_bounds__(loop_threads) run_box(Int3 extent, Body body) {
  const unsigned i = blockIdx.x * loop_threads + threadIdx.x;
  const unsigned row = i / extent.x;
  const unsigned z = row / extent.y;
  if (z < static_cast<unsigned>(extent.z)) {
    body(Int3{static_cast<int>(i - row * extent.x), static_cast<int>(row - z * extent.y),
              static_cast<int>(z)});
  }
}

/// Block b writes its totals to out[b * terms ...].
template <int terms, class Body>
__global__ void __launch_bounds__(loop_threads) run_sum(std::size_t count, Body body, double* out) {
  constexpr int warps = loop_threads / warp::size;
  __shared__ double by_warp[terms][warps];
  Sums<terms> sums;
  const std::size_t stride = std::size_t{gridDim.x} * loop_threads;
  for (std::size_t i = std::size_t{blockIdx.x} * loop_threads + threadIdx.x; i < count; i += stride)
    body(i, sums);
#pragma unroll
  for (int term = 0; term < terms; ++term) {
    const double total = warp::sum(sums[term]);
    if (warp::lane() == 0) by_warp[term][warp::index_in_block()] = total;
  }
  __syncthreads();
  if (threadIdx.x < terms) {
    double total = 0;
    for (int w = 0; w < warps; ++w) total += by_warp[threadIdx.x][w];
    out[blockIdx.x * terms + threadIdx.x] = total;
  }
}

template <int terms>
struct AddPartialSums {
  const double* partial;
  SEMIPIC_HD void operator()(std::size_t block, Sums<terms>& sums) const {
    for (int term = 0; term < terms; ++term) sums[term] += partial[block * terms + term];
  }
};

template <class Body>
void for_each(Executor& exec, std::size_t count, const Body& body) {
  gpu::launch(exec, run_each<Body>, gpu::blocks_for(count, loop_threads), loop_threads, count, body);
}

template <class Body>
void for_each(Executor& exec, Int3 extent, const Body& body) {
  gpu::launch(exec, run_box<Body>, gpu::blocks_for(product(extent), loop_threads), loop_threads, extent,
              body);
}

template <int terms, class Body>
void sum(Executor& exec, std::size_t count, const Body& body, double* out) {
  constexpr std::size_t most_blocks = 1024;
  const std::size_t blocks = std::min(gpu::blocks_for(count, 2 * loop_threads), most_blocks);
  if (blocks <= 1) return gpu::launch(exec, run_sum<terms, Body>, 1, loop_threads, count, body, out);
  auto* partial = static_cast<double*>(exec.scratch(most_blocks * terms * sizeof(double)));
  gpu::launch(exec, run_sum<terms, Body>, blocks, loop_threads, count, body, partial);
  gpu::launch(exec, run_sum<terms, AddPartialSums<terms>>, 1, loop_threads, blocks,
              AddPartialSums<terms>{partial}, out);
}

}  // namespace gpu_side
}  // namespace semipic
