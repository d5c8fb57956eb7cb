#include "lib/exec/simd.hpp"

#include <string>

#include "lib/core/environment.hpp"
#include "lib/core/error.hpp"

namespace semipic::cpu {
namespace {

bool has_avx512() {
#ifdef __AVX2__
  return __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
         __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw");
#else
  return false;
#endif
}

}  // namespace

Simd chosen_simd() {
  const std::string name = environment_value("SEMIPIC_SIMD");
  if (name.empty()) return has_avx512() ? Simd::avx512 : Simd::baseline;
  if (name == "avx2") return Simd::baseline;
  if (name != "avx512") throw BadInput("SEMIPIC_SIMD is '" + name + "'; use avx2 or avx512, or unset it");
  if (!has_avx512()) throw Unsupported("SEMIPIC_SIMD is avx512, which this processor lacks; unset it");
  return Simd::avx512;
}

const char* simd_name(Simd simd) {
#ifdef __AVX2__
  constexpr const char* baseline = "avx2";
#else
  constexpr const char* baseline = "portable";
#endif
  return simd == Simd::avx512 ? "avx512" : baseline;
}

}  // namespace semipic::cpu
