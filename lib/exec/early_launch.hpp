// For a chain of short kernels. From Hopper on, a kernel can be placed on the device while the one before it
// drains, which hides a microsecond or two of each launch. Elsewhere this is a plain launch.
#pragma once

#include "lib/exec/vendor.hpp"

// Graphs can record such a launch from CUDA 12.3 on.
#if !defined(__HIPCC__) && !defined(SEMIPIC_EMULATED_LANES) && CUDART_VERSION >= 12030
#define SEMIPIC_LAUNCHES_EARLY
#endif

namespace semipic::gpu {

/// Returns when the work before this kernel in its queue has ended, and its stores can be seen.
SEMIPIC_DEVICE void await_turn() {
#if defined(SEMIPIC_LAUNCHES_EARLY) && defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

/// Once every block has called this or ended, the next kernel of `launch_early` may begin. A kernel that fits
/// on the device at once should not call it: the next one's blocks would crowd onto the first free
/// processors.
SEMIPIC_DEVICE void admit_next() {
#if defined(SEMIPIC_LAUNCHES_EARLY) && defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

/// `launch`, for a kernel that calls `await_turn` before it touches what earlier work reads or writes. At
/// least one block must call it, or later work could overtake that work too.
template <class... Parameters, class... Arguments>
void launch_early(const Executor& exec, void (*kernel)(Parameters...), std::size_t blocks, int threads,
                  const Arguments&... arguments) {
#ifdef SEMIPIC_LAUNCHES_EARLY
  // Code for an older card does not wait, even when a newer one runs it.
  static const bool waits = [&] {
    constexpr int hopper = 90;
    cudaFuncAttributes compiled{};
    check(cudaFuncGetAttributes(&compiled, kernel), "to load a kernel");
    return compiled.ptxVersion >= hopper;
  }();
  if (waits && blocks > 0) {
    cudaLaunchAttribute early{cudaLaunchAttributeProgrammaticStreamSerialization};
    early.val.programmaticStreamSerializationAllowed = 1;
    const cudaLaunchConfig_t config{static_cast<unsigned>(blocks), threads, 0, stream_of(exec), &early, 1};
    return check(cudaLaunchKernelEx(&config, kernel, arguments...), "to launch a kernel");
  }
#endif
  launch(exec, kernel, blocks, threads, arguments...);
}

}  // namespace semipic::gpu

#undef SEMIPIC_LAUNCHES_EARLY
