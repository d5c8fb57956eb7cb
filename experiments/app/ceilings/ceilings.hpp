// The roofs of a roofline: the most memory traffic and FP64 arithmetic that a device sustains.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "lib/exec/executor.hpp"

namespace semipic {

struct Ceiling {
  std::string name;
  double per_second = 0;
};

/// `bytes_per_second` of a stream, `vector_flops` of fused multiply-adds, and on a GPU `matrix_flops`.
std::vector<Ceiling> measure_ceilings(Executor& exec);

/// Work that is limited by one resource alone.
struct Stress {
  std::string name;
  double amount;  ///< bytes or operations in one `run`
  std::function<void()> run;
};

/// They work on `count` numbers at each of `from` and `to`.
std::vector<Stress> cpu_stresses(Executor& exec, const double* from, double* to, std::size_t count);
std::vector<Stress> gpu_stresses(Executor& exec, const double* from, double* to, std::size_t count);

}  // namespace semipic
