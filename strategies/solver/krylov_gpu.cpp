// The vector work of GMRES on a GPU: three launches an iteration, none of which the host waits for.
#include <algorithm>

#include "lib/exec/dispatch.hpp"
#include "lib/exec/for_each.hpp"
#include "strategies/solver/krylov.hpp"

namespace semipic {
namespace {

constexpr int threads = 256;
constexpr int small_problem_threads = 512;
constexpr int group = 4;  // basis vectors that share one reading of w and v_j
constexpr int most_parts = 512;

/// A block takes one group of vectors over one part of their length, and writes partial[term][part].
template <class T>
__global__ void __launch_bounds__(threads)
    find_products(const T* __restrict__ basis, std::size_t stride, std::size_t size, int j, int parts,
                  const CycleStatus* status, double* partial) {
  if (status->finished != 0) return;
  const int groups = static_cast<int>(gridDim.x) / parts;
  const int first = static_cast<int>(blockIdx.x) % groups * group;
  const int part = static_cast<int>(blockIdx.x) / groups;
  double sums[2 * group] = {};
#pragma unroll 2
  for (std::size_t n = static_cast<std::size_t>(part) * threads + threadIdx.x; n < size;
       n += parts * threads) {
    const double w = basis[(j + 1) * stride + n];
    const double newest = basis[j * stride + n];
#pragma unroll
    for (int i = 0; i < group; ++i) {
      const double v = first + i < j ? basis[(first + i) * stride + n] : first + i == j ? newest : w;
      sums[2 * i] += v * w;
      sums[2 * i + 1] += v * newest;
    }
  }

  constexpr int warps = threads / warp::size;
  __shared__ double by_warp[2 * group][warps];
#pragma unroll
  for (int term = 0; term < 2 * group; ++term) {
    const double total = warp::sum(sums[term]);
    if (warp::lane() == 0) by_warp[term][warp::index_in_block()] = total;
  }
  __syncthreads();
  if (threadIdx.x < 2 * group) {
    double total = 0;
    for (int index = 0; index < warps; ++index) total += by_warp[threadIdx.x][index];
    partial[static_cast<std::size_t>(2 * first + threadIdx.x) * parts + part] = total;
  }
}

/// One block. On one rank a single launch does both halves; on many, their sum lies between the halves.
__global__ void __launch_bounds__(small_problem_threads)
    add_column(LeastSquares problem, int j, const double* partial, int parts, bool gather, bool close) {
  if (problem.status->finished != 0) return;
  for (int term = warp::index_in_block(); gather && term < 2 * (j + 2);
       term += small_problem_threads / warp::size) {
    double total = 0;
#pragma unroll 4
    for (int part = warp::lane(); part < parts; part += warp::size)
      total += partial[static_cast<std::size_t>(term) * parts + part];
    total = warp::sum(total);
    if (warp::lane() == 0) problem.products()[term] = total;
  }
  if (!close) return;
  __syncthreads();
  for (int i = threadIdx.x; i <= j; i += small_problem_threads) problem.record_overlap(i, j);
  __syncthreads();
  for (int i = threadIdx.x; i <= j; i += small_problem_threads) problem.project(i, j);
  __syncthreads();
  if (threadIdx.x == 0) problem.close_column(j);
}

__global__ void back_substitute(LeastSquares problem, double residual_norm) {
  problem.back_substitute(residual_norm);
}

template <class T, class Y>
struct Update {
  const T* basis;
  std::size_t stride;
  int count;
  LeastSquares problem;
  bool unless_finished;
  Y* y;

  SEMIPIC_HD void operator()(std::size_t n) const {
    if (unless_finished && problem.status->finished != 0) return;
    const Y old = y[n];
    T sum = 0;
    // Backwards, since the newest vectors are the likeliest to be in L2 still.
#pragma unroll 4
    for (int i = count - 1; i >= 0; --i) sum += static_cast<T>(problem.weights()[i]) * basis[i * stride + n];
    y[n] = static_cast<Y>(problem.factors()[0]) * old + static_cast<Y>(problem.factors()[1]) * sum;
  }
};

template <class T>
void extend_basis(Executor& exec, const Basis& basis, int j, const LeastSquares& problem,
                  const SumOverRanks& sum_over_ranks) {
  const T* values = basis.first.as<T>();
  const std::size_t size = basis.first.size;
  const std::size_t groups = gpu::blocks_for(j + 2, group);
  const int parts = static_cast<int>(std::min<std::size_t>(gpu::blocks_for(size, 2 * threads), most_parts));
  const std::size_t most_terms = 2 * group * gpu::blocks_for(problem.restart + 1, group);
  auto* partial = static_cast<double*>(exec.scratch(most_terms * parts * sizeof(double)));

  gpu::launch(exec, find_products<T>, groups * parts, threads, values, basis.stride, size, j, parts,
              problem.status, partial);
  gpu::launch(exec, add_column, 1, small_problem_threads, problem, j, partial, parts, true, !sum_over_ranks);
  if (sum_over_ranks) {
    sum_over_ranks(problem.products(), 2 * (j + 2));
    gpu::launch(exec, add_column, 1, small_problem_threads, problem, j, partial, parts, false, true);
  }
  for_each(exec, size, Update<T, T>{values, basis.stride, j + 1, problem, true, basis[j + 1].as<T>()});
}

struct Kernels final : KrylovKernels {
  void extend(Executor& exec, const Basis& basis, int j, const LeastSquares& problem,
              const SumOverRanks& sum_over_ranks) const override {
    with_scalar(basis.first.scalar,
                [&](auto real) { extend_basis<decltype(real)>(exec, basis, j, problem, sum_over_ranks); });
  }
  void correct(Executor& exec, const Basis& directions, int columns, const LeastSquares& problem,
               double residual_norm, Vector x) const override {
    gpu::launch(exec, back_substitute, 1, 1, problem, residual_norm);
    with_scalar(directions.first.scalar, [&](auto real) {
      using T = decltype(real);
      for_each(exec, x.size,
               Update<T, double>{directions.first.as<T>(), directions.stride, columns, problem, false,
                                 x.as<double>()});
    });
  }
};

}  // namespace

SEMIPIC_EXPORT_KERNELS(KrylovKernels, Kernels)

}  // namespace semipic
