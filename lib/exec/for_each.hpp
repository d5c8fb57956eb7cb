// Parallel loops for `*_kernels.cpp` files. A kernel is a plain struct with a SEMIPIC_HD call operator.
//
//   for_each(exec, n, f)          f(i) for i in [0, n), in any order
//   for_each(exec, extent, f)     f(Int3) for each point of a box, x fastest
//   sum<N>(exec, n, f, out)       f(i, Sums<N>&) adds its terms; the N totals go to `out`, in device or
//                                 pinned memory. The order of additions depends on n alone.
//   atomic_add(address, value)    returns the old value
//   this_side                     the side that this file is being compiled for
#pragma once

#include "lib/core/vec3.hpp"
#include "lib/exec/kernels.hpp"

namespace semipic {

template <int count>
struct Sums {
  double value[count] = {};
  SEMIPIC_HD double& operator[](int i) { return value[i]; }
};

}  // namespace semipic

#ifdef SEMIPIC_COMPILING_FOR_GPU
#include "lib/exec/for_each_gpu.hpp"
#else
#include "lib/exec/for_each_cpu.hpp"
#endif
