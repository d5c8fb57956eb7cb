// The loop of for_each_site.hpp on the CPU: threads take pieces of rows, and walk them a register at a time.
#pragma once

#ifdef __AVX__
#include <immintrin.h>
#endif

#include <algorithm>
#include <utility>

#include "lib/exec/for_each.hpp"
#include "lib/exec/half.hpp"
#include "lib/maxwell/site.hpp"

namespace semipic {
inline namespace cpu_side {

/// OneLane's operations on 256 bits.
template <class T>
struct RegisterLanes {
  static constexpr int count = 32 / sizeof(T);
  template <class Element>
  struct Pack {
    using Type [[gnu::vector_size(count * sizeof(Element))]] = Element;
    using Unaligned [[gnu::vector_size(count * sizeof(Element)), gnu::aligned(sizeof(Element))]] = Element;
  };
  using Real = T;
  using Value = typename Pack<T>::Type;

  template <class Stored>
  static SEMIPIC_HD Value load(const Stored* from) {
    return __builtin_convertvector(*reinterpret_cast<const typename Pack<Stored>::Unaligned*>(from), Value);
  }
  static SEMIPIC_HD Value load(const detail::Half* from) {
#ifdef SEMIPIC_WITH_F16C
    return _mm256_cvtph_ps(_mm_loadu_si128(reinterpret_cast<const __m128i*>(from)));
#else
    Value lanes;
    for (int lane = 0; lane < count; ++lane) lanes[lane] = static_cast<float>(from[lane]);
    return lanes;
#endif
  }
  template <class Stored>
  static SEMIPIC_HD void store(Stored* to, Value value) {
    *reinterpret_cast<typename Pack<Stored>::Unaligned*>(to) =
        __builtin_convertvector(value, typename Pack<Stored>::Type);
  }
  static SEMIPIC_HD Value enter_low(Value lanes, T entering) {
    return rotate_in<-1>(lanes, entering - Value{}, std::make_integer_sequence<int, count>{});
  }
  static SEMIPIC_HD Value enter_high(Value lanes, T entering) {
    return rotate_in<1>(lanes, entering - Value{}, std::make_integer_sequence<int, count>{});
  }
  static SEMIPIC_HD Value without(Value lanes, int lane) {
    lanes[lane] = 0;
    return lanes;
  }
  template <class Stored>
  static SEMIPIC_HD void prefetch(const Stored* from, int values) {
    constexpr int cache_line = 64 / sizeof(Stored);
    for (int i = 0; i < values * count; i += cache_line) __builtin_prefetch(from + i, 0, 2);
  }

 private:
  /// One permutation and one blend.
  template <int step, int... lane>
  static SEMIPIC_HD Value rotate_in(Value lanes, Value entering,
                                    std::integer_sequence<int, lane...> /*all*/) {
    const Value rotated = __builtin_shufflevector(lanes, lanes, (lane + step + count) % count...);
#ifdef __AVX__
    // Left to itself, GCC takes the register apart to insert one lane.
    constexpr int mask = step < 0 ? 1 : 1 << (count - 1);
    if constexpr (count == 8) {
      return _mm256_blend_ps(rotated, entering, mask);
    } else {
      return _mm256_blend_pd(rotated, entering, mask);
    }
#else
    return __builtin_shufflevector(rotated, entering,
                                   (lane + step < 0 || lane + step >= count ? count + lane : lane)...);
#endif
  }
};

template <class Lanes, class Kernel>
void sweep_rows(Sweep sweep, Kernel kernel) {
  constexpr int piece_nodes = 256;  // lets the threads share a 1D grid
  const Int3 nodes = sweep.mesh.nodes;
  const int pieces = std::max(1, nodes.x / piece_nodes);
  const NodeBox box = sweep.box.grown(sweep.mesh, 0);
  const bool parallel = sweep.mesh.owned() >= least_parallel_work;
#pragma omp parallel for collapse(3) schedule(static) firstprivate(sweep, kernel) if (parallel)
  for (int z = box.low.z; z < box.high.z; ++z) {
    for (int y = box.low.y; y < box.high.y; ++y) {
      for (int piece = 0; piece < pieces; ++piece) {
        const int end = piece + 1 == pieces ? nodes.x : (piece + 1) * piece_nodes;
        for (int x = piece * piece_nodes; x < end; x += Lanes::count) {
          const NodeSite<Lanes> site{sweep.mesh, {std::min(x, end - Lanes::count), y, z}};
          if (site.belongs_to(sweep.part)) kernel(site);
        }
      }
    }
  }
}

template <class T, class Kernel>
void for_each_site(Executor& /*exec*/, const Sweep& sweep, const Kernel& kernel) {
  if (sweep.mesh.nodes.x >= RegisterLanes<T>::count) return sweep_rows<RegisterLanes<T>>(sweep, kernel);
  sweep_rows<OneLane<T>>(sweep, kernel);
}

}  // namespace cpu_side
}  // namespace semipic
