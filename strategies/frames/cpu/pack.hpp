// SIMD packs of numbers, as GCC and Clang vector types, and what is done to them on any instruction set.
// A function that takes or returns a pack by value is inlined, since each set passes packs its own way.
#pragma once

#include <array>
#include <cstddef>
#include <type_traits>
#include <utility>

#include "lib/core/portable.hpp"

namespace semipic::cpu {

/// Lets the widest pack load from an array without straddling cache lines.
inline constexpr std::size_t pack_alignment = 64;

template <class T, int lanes>
struct PackTypes {
  using Aligned [[gnu::vector_size(lanes * sizeof(T))]] = T;
  using Unaligned [[gnu::vector_size(lanes * sizeof(T)), gnu::aligned(alignof(T))]] = T;
};

template <class T, int lanes>
using Pack = typename PackTypes<T, lanes>::Aligned;
template <class P>
using LaneOf = std::remove_cvref_t<decltype(std::declval<P>()[0])>;
template <class P>
inline constexpr int lanes_of = sizeof(P) / sizeof(LaneOf<P>);

template <int lanes, class T>
SEMIPIC_HD Pack<T, lanes> load(const T* from) {
  return *reinterpret_cast<const typename PackTypes<T, lanes>::Unaligned*>(from);
}

template <class P>
SEMIPIC_HD void store(LaneOf<P>* to, const P& pack) {
  *reinterpret_cast<typename PackTypes<LaneOf<P>, lanes_of<P>>::Unaligned*>(to) = pack;
}

template <class T, class P>
SEMIPIC_HD Pack<T, lanes_of<P>> pack_cast(const P& pack) {
  // GCC widens a whole pack in two halves, through memory; from its lanes, it makes one instruction.
  if constexpr (lanes_of<P> == 4 && sizeof(T) > sizeof(LaneOf<P>)) {
    return Pack<T, 4>{static_cast<T>(pack[0]), static_cast<T>(pack[1]), static_cast<T>(pack[2]),
                      static_cast<T>(pack[3])};
  } else {
    return __builtin_convertvector(pack, Pack<T, lanes_of<P>>);
  }
}

/// Adds the lanes that lie `distance` apart. The sums of `a` go to the lower lane of each pair and those of
/// `b` to the upper.
template <int distance, class P, int... lane>
SEMIPIC_HD P fold_lanes(const P& a, const P& b, std::integer_sequence<int, lane...> /*lanes*/) {
  constexpr int in_b = sizeof...(lane);
  return __builtin_shufflevector(a, b, ((lane & distance) != 0 ? in_b + lane : lane)...) +
         __builtin_shufflevector(a, b,
                                 ((lane & distance) != 0 ? in_b + lane - distance : lane + distance)...);
}

/// The sum of the lanes of each pack, side by side in as few packs as hold them, at one fold for each pack.
template <int distance = 1, class P, std::size_t count>
SEMIPIC_HD auto lane_sums(const std::array<P, count>& packs) {
  if constexpr (distance == lanes_of<P>) {
    return packs;
  } else {
    std::array<P, (count + 1) / 2> folded;
    SEMIPIC_UNROLL
    for (std::size_t i = 0; i < count; i += 2) {
      folded[i / 2] = fold_lanes<distance>(packs[i], i + 1 < count ? packs[i + 1] : P{},
                                           std::make_integer_sequence<int, lanes_of<P>>{});
    }
    return lane_sums<2 * distance>(folded);
  }
}

template <class P>
SEMIPIC_HD LaneOf<P> lane_sum(const P& pack) {
  return lane_sums(std::array<P, 1>{pack})[0][0];
}

}  // namespace semipic::cpu
