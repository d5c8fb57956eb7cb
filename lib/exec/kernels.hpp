// How host code reaches a `*_kernels.cpp` file, which is compiled once for the CPU and once for the GPU.
//
// A header declares a table of pure virtual functions. The kernels file implements it in an unnamed namespace
// and ends with SEMIPIC_EXPORT_KERNELS. Callers write `kernels<Table>(exec).function(exec, ...)`.
#pragma once

#include <stdexcept>

#include "lib/exec/executor.hpp"

namespace semipic {

enum class Side { cpu, gpu };

#ifdef SEMIPIC_WITH_GPU
inline constexpr bool gpu_built = true;
#else
inline constexpr bool gpu_built = false;
#endif

template <class Table, Side side>
const Table& compiled_kernels();

template <class Table>
const Table& kernels(const Executor& exec) {
  if constexpr (gpu_built) {
    if (exec.on_gpu()) return compiled_kernels<Table, Side::gpu>();
  }
  return compiled_kernels<Table, Side::cpu>();
}

/// For a table that a `*_gpu.cpp` file exports.
template <class Table>
const Table& gpu_kernels() {
  if constexpr (gpu_built) return compiled_kernels<Table, Side::gpu>();
  throw std::logic_error("a GPU kernel is asked for in a build without one");
}

/// The base of a table.
struct KernelTable {
  virtual ~KernelTable() = default;
};

}  // namespace semipic

/// Use inside namespace semipic, after including "lib/exec/for_each.hpp".
#define SEMIPIC_EXPORT_KERNELS(Table, Implementation) \
  template <>                                         \
  const Table& compiled_kernels<Table, this_side>() { \
    static Implementation table;                      \
    return table;                                     \
  }
