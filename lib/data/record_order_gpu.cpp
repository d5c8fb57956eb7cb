// Two stable sorts of the records' numbers, by the low half of the id and then by the high half.
#include "lib/data/record_order.hpp"
#include "lib/exec/counting.hpp"
#include "lib/exec/for_each.hpp"

namespace semipic {
namespace {

using Pairs = PairSorting::Pairs;
constexpr int half_bits = 32;

struct TakeHalfOfId {
  const ParticleRecord* records;
  Pairs pairs;
  bool high;
  SEMIPIC_HD void operator()(std::size_t i) const {
    if (!high) pairs.values[i] = static_cast<std::uint32_t>(i);
    pairs.keys[i] = static_cast<std::uint32_t>(records[pairs.values[i]].id >> (high ? half_bits : 0));
  }
};

struct Gather {
  ParticleRecord* to;
  const ParticleRecord* from;
  const std::uint32_t* order;
  SEMIPIC_HD void operator()(std::size_t i) const { to[i] = from[order[i]]; }
};

struct Kernels final : detail::GpuRecordOrder {
  void by_id(Executor& exec, ParticleRecord* records, std::uint32_t size,
             ParticleRecord* work) const override {
    const std::size_t n = size;
    auto* words = reinterpret_cast<std::uint32_t*>(work + n);
    const Pairs one{words, words + n}, other{words + 2 * n, words + 3 * n};
    Pairs pairs = one;
    for (const bool high : {false, true}) {
      for_each(exec, n, TakeHalfOfId{records, pairs, high});
      pairs =
          gpu_kernels<PairSorting>().sort(exec, pairs, pairs.keys == one.keys ? other : one, size, half_bits);
    }
    for_each(exec, n, Gather{work, records, pairs.values});
    exec.copy(records, work, n * sizeof(ParticleRecord));
  }
};

}  // namespace

SEMIPIC_EXPORT_KERNELS(detail::GpuRecordOrder, Kernels)

}  // namespace semipic
