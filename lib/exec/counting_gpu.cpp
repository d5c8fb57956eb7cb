// The only file that includes CUB or rocPRIM, which are slow to compile.
#include "lib/exec/counting.hpp"
#include "lib/exec/for_each.hpp"

#ifdef __HIPCC__
#include <iostream>  // rocPRIM uses it without including it
#include <rocprim/device/device_radix_sort.hpp>
#include <rocprim/device/device_scan.hpp>
#else
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>
#endif

namespace semipic {
namespace {

/// Keys arrive nearly sorted, so each run of equal keys in a warp shares one atomic addition.
__global__ void __launch_bounds__(loop_threads)
    rank_runs(const std::uint32_t* keys, std::size_t size, std::uint32_t key_limit, std::uint32_t* counts,
              std::uint32_t* ranks) {
  const std::size_t i = std::size_t{blockIdx.x} * loop_threads + threadIdx.x;
  const int lane = warp::lane();
  const std::uint32_t key = i < size ? keys[i] : key_limit;
  const std::uint32_t previous = warp::from_lane(key, lane == 0 ? 0 : lane - 1);
  const bool leads = lane == 0 || key != previous;
  const warp::Mask leaders = warp::ballot(leads);
  const warp::Mask later_leaders = leaders >> lane >> 1;
  const int run = later_leaders != 0 ? warp::lowest(later_leaders) + 1 : warp::size - lane;
  const int leader = warp::highest(leaders & ~(~warp::Mask{1} << lane));

  std::uint32_t first = 0;
  if (leads && key < key_limit) first = atomicAdd(counts + key, static_cast<std::uint32_t>(run));
  first = warp::from_lane(first, leader);
  if (key < key_limit) ranks[i] = first + (lane - leader);
}

/// Lanes with one key share an atomic addition, or the few bins of a long cell would make them queue.
__global__ void __launch_bounds__(loop_threads)
    rank_with_peers(const std::uint32_t* keys, std::size_t size, std::uint32_t key_limit,
                    std::uint32_t* counts, std::uint32_t* ranks) {
  const std::size_t i = std::size_t{blockIdx.x} * loop_threads + threadIdx.x;
  const std::uint32_t key = i < size ? keys[i] : key_limit;
  const warp::Mask peers = warp::peers(key);
  const int place = warp::rank_in(peers);
  std::uint32_t first = 0;
  if (place == 0 && key < key_limit)
    first = atomic_add(counts + key, static_cast<std::uint32_t>(warp::count(peers)));
  first = warp::from_lane(first, warp::lowest(peers));
  if (i < size) ranks[i] = first + place;
}

struct GpuCounting final : Counting {
  void rank(Executor& exec, const std::uint32_t* keys, std::size_t size, std::uint32_t key_limit,
            std::uint32_t* counts, std::uint32_t* ranks) const override {
    gpu::launch(exec, rank_runs, gpu::blocks_for(size, loop_threads), loop_threads, keys, size, key_limit,
                counts, ranks);
  }

  void rank_scattered(Executor& exec, const std::uint32_t* keys, std::size_t size, std::uint32_t key_limit,
                      std::uint32_t* counts, std::uint32_t* ranks) const override {
    gpu::launch(exec, rank_with_peers, gpu::blocks_for(size, loop_threads), loop_threads, keys, size,
                key_limit, counts, ranks);
  }

  void exclusive_scan(Executor& exec, const std::uint32_t* values, std::size_t size,
                      std::uint32_t* sums) const override {
    if (size == 0) return;
    std::size_t bytes = 0;
    const auto scan = [&](void* scratch) {
#ifdef __HIPCC__
      return rocprim::exclusive_scan(scratch, bytes, values, sums, std::uint32_t{0}, size,
                                     rocprim::plus<std::uint32_t>(), gpu::stream_of(exec));
#else
      return cub::DeviceScan::ExclusiveSum(scratch, bytes, values, sums, size, gpu::stream_of(exec));
#endif
    };
    gpu::check(scan(nullptr), "to size a scan");
    gpu::check(scan(exec.scratch(bytes)), "to start a scan");
  }
};

struct GpuPairSorting final : PairSorting {
  Pairs sort(Executor& exec, Pairs pairs, Pairs spare, std::uint32_t size, int bits) const override {
    if (size == 0) return pairs;
    std::size_t bytes = 0;
#ifdef __HIPCC__
    rocprim::double_buffer<std::uint32_t> keys(pairs.keys, spare.keys), values(pairs.values, spare.values);
    const auto sort = [&](void* scratch) {
      return rocprim::radix_sort_pairs(scratch, bytes, keys, values, size, 0, bits, gpu::stream_of(exec));
    };
    const auto result = [&] { return Pairs{keys.current(), values.current()}; };
#else
    cub::DoubleBuffer<std::uint32_t> keys(pairs.keys, spare.keys), values(pairs.values, spare.values);
    const auto sort = [&](void* scratch) {
      return cub::DeviceRadixSort::SortPairs(scratch, bytes, keys, values, size, 0, bits,
                                             gpu::stream_of(exec));
    };
    const auto result = [&] { return Pairs{keys.Current(), values.Current()}; };
#endif
    gpu::check(sort(nullptr), "to size a sort");
    gpu::check(sort(exec.scratch(bytes)), "to start a sort");
    return result();
  }
};

}  // namespace

SEMIPIC_EXPORT_KERNELS(Counting, GpuCounting)
SEMIPIC_EXPORT_KERNELS(PairSorting, GpuPairSorting)

}  // namespace semipic
