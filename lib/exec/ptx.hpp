// NVIDIA's matrix and copy instructions, with their registers in the order of the PTX manual. The emulated
// GPU of the tests brings its own models of them.
#pragma once

#include "lib/exec/vendor.hpp"

#if !defined(__HIPCC__) && !defined(SEMIPIC_EMULATED_LANES)

namespace semipic::detail::ptx {

SEMIPIC_DEVICE void mma_m8n8k4(double& d0, double& d1, double a, double b) {
  asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0,%1}, {%2}, {%3}, {%0,%1};"
      : "+d"(d0), "+d"(d1)
      : "d"(a), "d"(b));
}

/// From compute capability 9.0.
SEMIPIC_DEVICE void mma_m16n8k8(double& d0, double& d1, double& d2, double& d3, double a0, double a1,
                                double a2, double a3, double b0, double b1) {
  asm("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
      : "+d"(d0), "+d"(d1), "+d"(d2), "+d"(d3)
      : "d"(a0), "d"(a1), "d"(a2), "d"(a3), "d"(b0), "d"(b1));
}

/// The operands are the bits of TF32 numbers.
SEMIPIC_DEVICE void mma_m16n8k8(float& d0, float& d1, float& d2, float& d3, unsigned a0, unsigned a1,
                                unsigned a2, unsigned a3, unsigned b0, unsigned b1) {
  asm("mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, "
      "{%0,%1,%2,%3};"
      : "+f"(d0), "+f"(d1), "+f"(d2), "+f"(d3)
      : "r"(a0), "r"(a1), "r"(a2), "r"(a3), "r"(b0), "r"(b1));
}

SEMIPIC_DEVICE unsigned cvt_rna_tf32(float value) {
  unsigned bits;
  asm("cvt.rna.tf32.f32 %0, %1;" : "=r"(bits) : "f"(value));
  return bits;
}

/// Starts to copy a value to shared memory. A thread's copies land in the groups that it commits them in.
SEMIPIC_DEVICE void cp_async(float* shared, const float* global) {
  asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" ::"r"(
                   static_cast<unsigned>(__cvta_generic_to_shared(shared))),
               "l"(global)
               : "memory");
}
SEMIPIC_DEVICE void cp_async_commit_group() { asm volatile("cp.async.commit_group;" ::: "memory"); }
template <int pending>
SEMIPIC_DEVICE void cp_async_wait_group() {
  asm volatile("cp.async.wait_group %0;" ::"n"(pending) : "memory");
}

}  // namespace semipic::detail::ptx

#endif
