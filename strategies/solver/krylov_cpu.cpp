// The vector work of GMRES on the CPU. It walks the basis a few vectors at a time, over runs that stay in L1.
#include <algorithm>

#include "lib/exec/dispatch.hpp"
#include "lib/exec/for_each.hpp"
#include "strategies/solver/krylov.hpp"

namespace semipic {
namespace {

constexpr std::size_t run = 512;
constexpr int group = 4;
constexpr std::size_t least_parallel_runs = 8;

std::size_t runs_in(std::size_t size) { return (size + run - 1) / run; }

/// Adds one run's products of `count` vectors from `v` on with `w` and with `newest`.
template <int count, class T>
void add_products(const T* v, std::size_t stride, const T* w, const T* newest, std::size_t length,
                  double* products) {
  using Four [[gnu::vector_size(4 * sizeof(T)), gnu::aligned(sizeof(T))]] = T;
  using Sum [[gnu::vector_size(32)]] = double;
  const auto load = [](const T* from) {
    return __builtin_convertvector(*reinterpret_cast<const Four*>(from), Sum);
  };
  Sum sums[2 * count] = {};
  std::size_t n = 0;
  for (; n + 4 <= length; n += 4) {
    for (int i = 0; i < count; ++i) {
      sums[2 * i] += load(v + i * stride + n) * load(w + n);
      sums[2 * i + 1] += load(v + i * stride + n) * load(newest + n);
    }
  }
  for (int term = 0; term < 2 * count; ++term) {
    double total = (sums[term][0] + sums[term][1]) + (sums[term][2] + sums[term][3]);
    const T* other = term % 2 == 0 ? w : newest;
    for (std::size_t rest = n; rest < length; ++rest)
      total += double{v[term / 2 * stride + rest]} * other[rest];
    products[term] += total;
  }
}

/// The parts are added in a fixed order, so the result depends on the thread count alone.
template <class T>
void find_products(Executor& exec, const Basis& basis, int j, double* products) {
  const std::size_t size = basis.first.size;
  const std::size_t runs = runs_in(size);
  const int parts = runs < least_parallel_runs ? 1 : exec.processors();
  const int terms = 2 * (j + 2);
  const std::size_t pitch = terms + 16;  // keeps the threads' sums on separate cache lines
  auto* partial = static_cast<double*>(exec.scratch(parts * pitch * sizeof(double)));
#pragma omp parallel for schedule(static) if (parts > 1)
  for (int part = 0; part < parts; ++part) {
    double* sums = partial + part * pitch;
    std::fill_n(sums, terms, 0.0);
    for (std::size_t first = runs * part / parts * run; first < runs * (part + 1) / parts * run;
         first += run) {
      const auto v = [&](int i) { return basis[i].as<T>() + first; };
      const std::size_t length = std::min(run, size - first);
      int i = 0;
      for (; i + group <= j + 2; i += group)
        add_products<group>(v(i), basis.stride, v(j + 1), v(j), length, sums + 2 * i);
      for (; i + 2 <= j + 2; i += 2)
        add_products<2>(v(i), basis.stride, v(j + 1), v(j), length, sums + 2 * i);
      if (i < j + 2) add_products<1>(v(i), basis.stride, v(j + 1), v(j), length, sums + 2 * i);
    }
  }
  for (int term = 0; term < terms; ++term) {
    products[term] = 0;
    for (int part = 0; part < parts; ++part) products[term] += partial[part * pitch + term];
  }
}

template <int count, class T>
void add_multiples(const T* v, std::size_t stride, const double* weights, std::size_t length, T* sum) {
  T weight[count];
  for (int i = 0; i < count; ++i) weight[i] = static_cast<T>(weights[i]);
#pragma omp simd
  for (std::size_t n = 0; n < length; ++n) {
    T total = sum[n];
    SEMIPIC_UNROLL
    for (int i = 0; i < count; ++i) total += weight[i] * v[i * stride + n];
    sum[n] = total;
  }
}

template <class T, class Y>
void update(const Basis& basis, int count, const LeastSquares& problem, Y* y) {
  const std::size_t size = basis.first.size;
  const Y keep = static_cast<Y>(problem.factors()[0]);
  const Y scale = static_cast<Y>(problem.factors()[1]);
#pragma omp parallel for schedule(static) if (runs_in(size) >= least_parallel_runs)
  for (std::size_t first = 0; first < size; first += run) {
    const auto v = [&](int i) { return basis[i].as<T>() + first; };
    const std::size_t length = std::min(run, size - first);
    alignas(64) T sum[run] = {};
    int i = 0;
    for (; i + group <= count; i += group)
      add_multiples<group>(v(i), basis.stride, problem.weights() + i, length, sum);
    for (; i < count; ++i) add_multiples<1>(v(i), basis.stride, problem.weights() + i, length, sum);
#pragma omp simd
    for (std::size_t n = 0; n < length; ++n) y[first + n] = keep * y[first + n] + scale * sum[n];
  }
}

struct Kernels final : KrylovKernels {
  void extend(Executor& exec, const Basis& basis, int j, const LeastSquares& problem,
              const SumOverRanks& sum_over_ranks) const override {
    with_scalar(basis.first.scalar, [&]<class T>(T) {
      find_products<T>(exec, basis, j, problem.products());
      if (sum_over_ranks) sum_over_ranks(problem.products(), 2 * (j + 2));
      for (int i = 0; i <= j; ++i) problem.record_overlap(i, j);
      for (int i = 0; i <= j; ++i) problem.project(i, j);
      problem.close_column(j);
      if (problem.status->finished == 0) update<T>(basis, j + 1, problem, basis[j + 1].as<T>());
    });
  }
  void correct(Executor& /*exec*/, const Basis& directions, int columns, const LeastSquares& problem,
               double residual_norm, Vector x) const override {
    problem.back_substitute(residual_norm);
    with_scalar(directions.first.scalar,
                [&]<class T>(T) { update<T>(directions, columns, problem, x.as<double>()); });
  }
};

}  // namespace

SEMIPIC_EXPORT_KERNELS(KrylovKernels, Kernels)

}  // namespace semipic
