// Gives each particle that changes bin a place among that bin's arrivals that every run repeats.
#include <algorithm>
#include <bit>

#include "lib/exec/counting.hpp"
#include "lib/exec/for_each.hpp"
#include "strategies/sort/packed/marks.hpp"

namespace semipic::packed {
namespace {

using Pairs = PairSorting::Pairs;

struct Number {
  const Bin* keys;
  Pairs pairs;
  SEMIPIC_HD void operator()(std::size_t i) const {
    pairs.keys[i] = keys[i];
    pairs.values[i] = static_cast<Slot>(i);
  }
};

/// While the ranks are written, a key's count is lowered by the place at which its run of pairs begins.
enum class Phase { lower, rank, raise };

template <Phase phase>
struct RankSorted {
  Pairs sorted;
  Slot size;
  Bin key_limit;
  Slot *counts, *ranks;
  SEMIPIC_HD void operator()(std::size_t number) const {
    const auto i = static_cast<Slot>(number);
    const Bin key = sorted.keys[i];
    if (key >= key_limit) return;
    if constexpr (phase == Phase::lower) {
      if (i == 0 || sorted.keys[i - 1] != key) counts[key] -= i;
    } else if constexpr (phase == Phase::rank) {
      ranks[sorted.values[i]] = counts[key] + i;
    } else {
      if (i + 1 == size || sorted.keys[i + 1] != key) counts[key] += i + 1;
    }
  }
};

}  // namespace

void rank_in_order(Executor& exec, const Bin* keys, Slot size, Bin key_limit, Slot* counts, Slot* ranks,
                   Array<Slot>& space) {
  const std::size_t piece = space.size() / 4;
  Slot* work = space.data();
  const Pairs pairs{work, work + piece}, spare{work + 2 * piece, work + 3 * piece};
  for (std::size_t first = 0; first < size; first += piece) {
    const auto n = static_cast<Slot>(std::min(piece, size - first));
    for_each(exec, std::size_t{n}, Number{keys + first, pairs});
    const Pairs sorted = gpu_kernels<PairSorting>().sort(exec, pairs, spare, n, std::bit_width(key_limit));
    for_each(exec, std::size_t{n}, RankSorted<Phase::lower>{sorted, n, key_limit, counts, ranks + first});
    for_each(exec, std::size_t{n}, RankSorted<Phase::rank>{sorted, n, key_limit, counts, ranks + first});
    for_each(exec, std::size_t{n}, RankSorted<Phase::raise>{sorted, n, key_limit, counts, ranks + first});
  }
}

}  // namespace semipic::packed
