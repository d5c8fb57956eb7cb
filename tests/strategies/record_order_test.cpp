// A GPU's ranks of the records within their bins, against a sort on the host.
#include "lib/data/record_order.hpp"

#include <algorithm>
#include <numeric>

#include "experiments/app/verify/random_state.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/device.hpp"

namespace semipic::test {
namespace {

TEST_CASE("a GPU ranks each bin's records by their ids or their places", "[.][gpu]") {
  // Many bins are ranked by counting, and few by sorting.
  const int bin_count = GENERATE(4, 500);
  const int id_shift = GENERATE(0, 25);
  const bool by_id = GENERATE(false, true);
  CAPTURE(bin_count, id_shift, by_id);
  const std::unique_ptr<Executor> exec = make_executor(gpu_or_skip());

  constexpr Slot size = 20011;  // a prime, so that the ids below all differ
  verify::Random random(3);
  std::vector<ParticleRecord> records(size);
  std::vector<Bin> bins(size, no_bin);
  std::vector<Slot> arriving(bin_count), ranks(size), expected(size), order(size);
  for (Slot i = size; i-- > 0;) {
    records[i].id = std::uint64_t{i} * 7919 % size << id_shift;
    if (random.below(10) == 0) continue;
    bins[i] = random.below(bin_count);
    ranks[i] = arriving[bins[i]]++;
  }
  std::iota(order.begin(), order.end(), 0);
  if (by_id) std::ranges::sort(order, {}, [&](Slot i) { return records[i].id; });
  std::vector<Slot> ranked(bin_count);
  for (const Slot i : order) expected[i] = bins[i] == no_bin ? 0 : ranked[bins[i]]++;

  const Array<ParticleRecord> on_device(*exec, records);
  const Array<Slot> own_bins(*exec, bins), own_arriving(*exec, arriving), own_ranks(*exec, ranks);
  RecordOrder order_of(*exec);
  order_of.within_bins(
      {{on_device.data(), size}, own_bins.data(), own_arriving.data(), static_cast<Bin>(bin_count), by_id},
      own_ranks.data());
  CHECK(own_ranks.download() == expected);
}

}  // namespace
}  // namespace semipic::test
