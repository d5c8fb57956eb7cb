// sum_packs<T>(exec, size, body, sums, close, closing) passes over vectors a Pack at a time, and sums as it
// goes. It calls `body(pack number, its Body::terms sums)` unless `body.idle()`, and then, if `closing`,
// `close(0)`. The vectors are padded with zeros. On a GPU all of it is one launch. The order of the additions
// is fixed.
#pragma once

#include "lib/exec/for_each.hpp"

#ifdef SEMIPIC_COMPILING_FOR_GPU
#include "lib/exec/early_launch.hpp"
#endif

namespace semipic {

namespace detail {

/// In device memory.
struct PackedSums {
  double* totals;
  double* partial;       ///< room for the sums of `most_parts`
  unsigned* parts_done;  ///< 0 between launches
  int most_parts;
};

}  // namespace detail

#ifdef SEMIPIC_COMPILING_FOR_GPU
inline namespace gpu_side {

template <class T>
struct alignas(16) Pack {
  static constexpr int count = 16 / sizeof(T);
  T lane[count];

  template <class Operation>
  SEMIPIC_HD Pack with(const Pack& other, const Operation& operation) const {
    Pack result;
    SEMIPIC_UNROLL
    for (int i = 0; i < count; ++i) result.lane[i] = operation(lane[i], other.lane[i]);
    return result;
  }
  SEMIPIC_HD Pack operator+(const Pack& b) const {
    return with(b, [](T x, T y) { return x + y; });
  }
  SEMIPIC_HD Pack operator-(const Pack& b) const {
    return with(b, [](T x, T y) { return x - y; });
  }
  SEMIPIC_HD Pack operator*(const Pack& b) const {
    return with(b, [](T x, T y) { return x * y; });
  }
  SEMIPIC_HD void operator+=(const Pack& b) { *this = *this + b; }
  friend SEMIPIC_HD Pack operator*(T scale, Pack a) {
    return a.with(a, [=](T x, T /*same*/) { return scale * x; });
  }
};

/// Thread `term` of the block gets the block's total of that term.
template <int terms>
SEMIPIC_DEVICE double sum_in_block(const double (&own)[terms]) {
  constexpr int warps = loop_threads / warp::size;
  __shared__ double by_warp[terms][warps];
  SEMIPIC_UNROLL
  for (int term = 0; term < terms; ++term) {
    const double total = warp::sum(own[term]);
    if (warp::lane() == 0) by_warp[term][warp::index_in_block()] = total;
  }
  __syncthreads();
  double total = 0;
  for (int w = 0; w < warps && threadIdx.x < terms; ++w) total += by_warp[threadIdx.x][w];
  return total;
}

/// The block that ends last adds up the others' sums.
template <class T, class Body, class Close>
__global__ void __launch_bounds__(loop_threads)
    run_packs(std::size_t packs, Body body, detail::PackedSums out, Close close, bool closing) {
  gpu::await_turn();
  constexpr int terms = Body::terms;
  if (body.idle()) return;
  Pack<T> sums[terms] = {};
#pragma unroll 2
  for (std::size_t i = blockIdx.x * loop_threads + threadIdx.x; i < packs; i += gridDim.x * loop_threads)
    body(i, sums);
  double own[terms] = {};
  SEMIPIC_UNROLL
  for (int i = 0; i < terms * Pack<T>::count; ++i) own[i % terms] += sums[i % terms].lane[i / terms];
  double total = sum_in_block(own);

  if (gridDim.x > 1) {
    __shared__ bool last;
    if (threadIdx.x < terms) {
      out.partial[threadIdx.x * gridDim.x + blockIdx.x] = total;
      __threadfence();
    }
    __syncthreads();
    if (threadIdx.x == 0) last = atomicAdd(out.parts_done, 1U) + 1 == gridDim.x;
    __syncthreads();
    if (!last) return;
    const volatile double* partial = out.partial;
    double gathered[terms] = {};
    for (unsigned part = threadIdx.x; part < gridDim.x; part += loop_threads) {
      SEMIPIC_UNROLL
      for (int term = 0; term < terms; ++term) gathered[term] += partial[term * gridDim.x + part];
    }
    total = sum_in_block(gathered);
  }
  if (threadIdx.x < terms) out.totals[threadIdx.x] = total;
  __syncthreads();
  if (threadIdx.x != 0) return;
  *out.parts_done = 0;
  if (closing) close(0);
}

template <class T, class Body, class Close>
void sum_packs(Executor& exec, std::size_t size, const Body& body, const detail::PackedSums& out,
               const Close& close, bool closing) {
  const std::size_t packs = gpu::blocks_for(size, Pack<T>::count);
  const std::size_t blocks = std::min<std::size_t>(gpu::blocks_for(packs, loop_threads),
                                                   std::min(out.most_parts, 4 * exec.processors()));
  gpu::launch_early(exec, run_packs<T, Body, Close>, blocks, loop_threads, packs, body, out, close, closing);
}

}  // namespace gpu_side
#else
inline namespace cpu_side {

template <class T>
struct PackOf {
  using Type [[gnu::vector_size(32)]] = T;
};
template <class T>
using Pack = typename PackOf<T>::Type;

/// Runs of packs are summed in T, and the runs in FP64.
template <class T, class Body>
struct RunOfPacks {
  static constexpr std::size_t length = 32;
  Body body;
  std::size_t packs;

  void operator()(std::size_t run, double* totals) const {
    Pack<T> sums[Body::terms] = {};
    for (std::size_t i = run * length; i < std::min((run + 1) * length, packs); ++i) body(i, sums);
    for (int term = 0; term < Body::terms; ++term) {
      double total = 0;
      for (std::size_t lane = 0; lane < sizeof(Pack<T>) / sizeof(T); ++lane) total += sums[term][lane];
      totals[term] += total;
    }
  }
};

template <class T, class Body, class Close>
void sum_packs(Executor& /*exec*/, std::size_t size, const Body& body, const detail::PackedSums& out,
               const Close& close, bool closing) {
  constexpr std::size_t least_runs = 8, most_parts = 128;
  if (body.idle()) return;
  const RunOfPacks<T, Body> add_run{body, (size * sizeof(T) + sizeof(Pack<T>) - 1) / sizeof(Pack<T>)};
  const std::size_t runs = (add_run.packs + add_run.length - 1) / add_run.length;
  const std::size_t parts = std::clamp<std::size_t>(runs / least_runs, 1, most_parts);
#pragma omp parallel for schedule(static) firstprivate(add_run) if (parts > 1)
  for (std::size_t part = 0; part < parts; ++part) {
    double totals[Body::terms] = {};
    for (std::size_t run = runs * part / parts; run < runs * (part + 1) / parts; ++run) add_run(run, totals);
    std::copy_n(totals, Body::terms, out.partial + part * Body::terms);
  }
  std::fill_n(out.totals, Body::terms, 0.0);
  for (std::size_t i = 0; i < parts * Body::terms; ++i) out.totals[i % Body::terms] += out.partial[i];
  if (closing) close(0);
}

}  // namespace cpu_side
#endif

}  // namespace semipic
