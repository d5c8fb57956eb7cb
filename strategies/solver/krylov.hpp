// The vector work of GMRES. krylov_cpu.cpp and krylov_gpu.cpp implement it.
#pragma once

#include <functional>

#include "lib/exec/kernels.hpp"
#include "lib/maxwell/vectors.hpp"
#include "strategies/solver/least_squares.hpp"

namespace semipic {

/// Vectors of one size and type, `stride` values apart.
struct Basis {
  Vector first;
  std::size_t stride = 0;

  Vector operator[](int i) const {
    return {first.as<std::byte>() + i * stride * size_of(first.scalar), first.scalar, first.size};
  }
};

/// Sums numbers in device memory over the ranks. It is empty where there is nothing to sum over.
using SumOverRanks = std::function<void(double* values, int count)>;

inline SumOverRanks sum_over_ranks_of(const Context& context) {
  if (context.communicator().size() == 1 && !context.parallel().self_exchange) return {};
  return [&context](double* values, int count) { context.sum_on_device(values, count); };
}

struct KrylovKernels : KernelTable {
  /// Makes vector j + 1 orthonormal to those before it, and adds column j to the small problem.
  virtual void extend(Executor& exec, const Basis& basis, int j, const LeastSquares& problem,
                      const SumOverRanks& sum_over_ranks) const = 0;
  /// Solves the small problem, and adds the combination of the first `columns` directions to the FP64 `x`.
  virtual void correct(Executor& exec, const Basis& directions, int columns, const LeastSquares& problem,
                       double residual_norm, Vector x) const = 0;
};

}  // namespace semipic
