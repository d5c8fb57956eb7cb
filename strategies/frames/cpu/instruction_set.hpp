// The instruction sets that the CPU kernels are compiled for, and the choice between them at run time.
//
//   Isa::run(body)                 calls `body()`, compiled for Isa together with everything that it calls
//   Isa::lanes, Isa::accumulators  doubles in a register, and registers that a loop may fill with sums
//   Isa::read(pack, from, count)   loads the first `count` lanes, or all, and zeroes the rest
//   Isa::write(to, pack, count)    stores those lanes and touches no others
//   Isa::within(pack, low, high)   a bit for each lane in [low, high), which a NaN is not
//   Isa::signs(pack)               a bit for each negative lane of a pack of ints
//   Isa::floor(pack)               rounds every lane down
//   Isa::fill(pack, value)         sets every lane; GCC does that lane by lane in code written for no Isa
//   Isa::hold(pack)                keeps a loaded pack in a register, which GCC would load again for each use
//
// Each also has the members of PlainNumber (lib/physics/relativity.hpp), for packs of doubles.
// Only members of Avx512 hold its instructions, so the linker cannot hand them to a processor without them.
#pragma once

#include "lib/exec/simd.hpp"
#include "strategies/frames/cpu/pack.hpp"

#ifdef __AVX2__
#include <immintrin.h>
#endif

namespace semipic::cpu {

#ifdef __AVX2__

#define SEMIPIC_AVX512 gnu::target("avx512f,avx512vl,avx512dq,avx512bw")

struct Avx512 {
  static constexpr int lanes = 8;
  static constexpr int accumulators = 27;

  template <class Body>
  [[SEMIPIC_AVX512, gnu::flatten, gnu::noinline]] static void run(const Body& body) {
    body();
  }
  [[SEMIPIC_AVX512]] static void read(Pack<double, lanes>& pack, const double* from, unsigned count) {
    pack = _mm512_maskz_loadu_pd(first(count), from);
  }
  [[SEMIPIC_AVX512]] static void read(Pack<float, lanes>& pack, const float* from, unsigned count) {
    pack = _mm256_maskz_loadu_ps(first(count), from);
  }
  [[SEMIPIC_AVX512]] static void write(double* to, const Pack<double, lanes>& pack, unsigned count) {
    _mm512_mask_storeu_pd(to, first(count), pack);
  }
  [[SEMIPIC_AVX512]] static void write(float* to, const Pack<float, lanes>& pack, unsigned count) {
    _mm256_mask_storeu_ps(to, first(count), pack);
  }
  [[SEMIPIC_AVX512]] static unsigned within(const Pack<double, lanes>& pack, double low, double high) {
    const __mmask8 above = _mm512_cmp_pd_mask(pack, _mm512_set1_pd(low), _CMP_GE_OQ);
    return _mm512_mask_cmp_pd_mask(above, pack, _mm512_set1_pd(high), _CMP_LT_OQ);
  }
  [[SEMIPIC_AVX512]] static unsigned signs(const Pack<int, lanes>& pack) {
    return _mm256_movemask_ps(reinterpret_cast<__m256>(pack));
  }
  [[SEMIPIC_AVX512]] static void floor(Pack<double, lanes>& pack) {
    pack = _mm512_maskz_roundscale_pd(0xFF, pack, _MM_FROUND_FLOOR);
  }
  [[SEMIPIC_AVX512]] static void floor(Pack<float, lanes>& pack) { pack = _mm256_floor_ps(pack); }
  template <class P>
  [[SEMIPIC_AVX512]] static void fill(P& pack, LaneOf<P> value) {
    pack = value - P{};
  }
  template <class P>
  [[SEMIPIC_AVX512]] static void hold(P& pack) {
    asm("" : "+v"(pack));
  }

  using Doubles = Pack<double, lanes>;
  [[SEMIPIC_AVX512]] static void root(Doubles& pack) { pack = _mm512_maskz_sqrt_pd(0xFF, pack); }
  [[SEMIPIC_AVX512]] static void at_least(Doubles& pack, const Doubles& low) {
    pack = _mm512_maskz_max_pd(0xFF, pack, low);
  }
  [[SEMIPIC_AVX512]] static void at_most(Doubles& pack, const Doubles& high) {
    pack = _mm512_maskz_min_pd(0xFF, pack, high);
  }
  [[SEMIPIC_AVX512]] static void zero_unless_positive(Doubles& pack, const Doubles& test) {
    pack = _mm512_maskz_mov_pd(_mm512_cmp_pd_mask(test, Doubles{}, _CMP_GT_OQ), pack);
  }
  [[SEMIPIC_AVX512]] static bool any_positive(const Doubles& pack) {
    return _mm512_cmp_pd_mask(pack, Doubles{}, _CMP_GT_OQ) != 0;
  }

 private:
  static __mmask8 first(unsigned count) { return count >= lanes ? 0xFF : (1U << count) - 1; }
};

#undef SEMIPIC_AVX512

#endif

/// What the whole program is compiled for: AVX2 on x86-64, and generic vectors elsewhere.
struct Baseline {
  static constexpr int lanes = 4;
  static constexpr int accumulators = 12;

  template <class Body>
  [[gnu::flatten, gnu::noinline]] static void run(const Body& body) {
    body();
  }
  template <class T>
  static void read(Pack<T, lanes>& pack, const T* from, unsigned count) {
    pack = count >= lanes ? load<lanes>(from)
                          : Pack<T, lanes>{from[0], count > 1 ? from[1] : 0, count > 2 ? from[2] : 0, 0};
  }
  template <class T>
  static void write(T* to, const Pack<T, lanes>& pack, unsigned count) {
    if (count >= lanes) return store(to, pack);
    to[0] = pack[0];
    if (count > 1) to[1] = pack[1];
    if (count > 2) to[2] = pack[2];
  }
  static unsigned within(const Pack<double, lanes>& pack, double low, double high) {
    const auto inside = (pack >= low) & (pack < high);
#ifdef __AVX2__
    return _mm256_movemask_pd(reinterpret_cast<__m256d>(inside));
#else
    return (inside[0] & 1) | (inside[1] & 2) | (inside[2] & 4) | (inside[3] & 8);
#endif
  }
#ifdef __AVX2__
  static unsigned signs(const Pack<int, lanes>& pack) {
    return _mm_movemask_ps(reinterpret_cast<__m128>(pack));
  }
  static void floor(Pack<double, lanes>& pack) { pack = _mm256_floor_pd(pack); }
  static void floor(Pack<float, lanes>& pack) { pack = _mm_floor_ps(pack); }
#else
  static unsigned signs(const Pack<int, lanes>& pack) {
    const auto negative = pack < 0;
    return (negative[0] & 1) | (negative[1] & 2) | (negative[2] & 4) | (negative[3] & 8);
  }
  template <class P>
  static void floor(P& pack) {
    for (int lane = 0; lane < lanes; ++lane) pack[lane] = std::floor(pack[lane]);
  }
#endif
  template <class P>
  static void fill(P& pack, LaneOf<P> value) {
    pack = value - P{};
  }
  /// With 16 registers no block of sums uses a loaded pack often enough to matter.
  template <class P>
  static void hold(P& /*pack*/) {}

  using Doubles = Pack<double, lanes>;
  static void root(Doubles& pack) {
#ifdef __AVX2__
    pack = _mm256_sqrt_pd(pack);
#else
    for (int lane = 0; lane < lanes; ++lane) pack[lane] = std::sqrt(pack[lane]);
#endif
  }
  static void at_least(Doubles& pack, const Doubles& low) { pack = pack > low ? pack : low; }
  static void at_most(Doubles& pack, const Doubles& high) { pack = pack < high ? pack : high; }
  static void zero_unless_positive(Doubles& pack, const Doubles& test) { pack = test > 0 ? pack : Doubles{}; }
  static bool any_positive(const Doubles& pack) { return within(pack, 0x1p-1022, HUGE_VAL) != 0; }
};

/// Calls `body(Avx512{})` or `body(Baseline{})`.
template <class Body>
void with_simd([[maybe_unused]] Simd simd, Body&& body) {
#ifdef __AVX2__
  if (simd == Simd::avx512) return body(Avx512{});
#endif
  body(Baseline{});
}

/// As many T as a register holds.
template <class Isa, class T>
using Register = Pack<T, Isa::lanes * sizeof(double) / sizeof(T)>;

template <class Isa, class P>
SEMIPIC_HD P broadcast(LaneOf<P> value) {
  P pack;
  Isa::fill(pack, value);
  return pack;
}

/// The first `count` numbers at `from`, at least one, as type T; any lanes beyond them are zero.
template <class Isa, class T, class Stored>
SEMIPIC_HD Pack<T, Isa::lanes> read_as(const Stored* from, unsigned count) {
  Pack<Stored, Isa::lanes> pack;
  Isa::read(pack, from, count);
  return pack_cast<T>(pack);
}

}  // namespace semipic::cpu
