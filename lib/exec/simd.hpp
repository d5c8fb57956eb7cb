// Asks the processor, and the environment, which instruction set the CPU kernels are to use.
#pragma once

namespace semipic::cpu {

enum class Simd { baseline, avx512 };

/// The widest that this processor has, unless the environment variable SEMIPIC_SIMD names `avx2` or `avx512`.
/// Throws BadInput for another name, and Unsupported for one that the processor lacks.
Simd chosen_simd();

const char* simd_name(Simd simd);

}  // namespace semipic::cpu
