// The moves of `sort=packed` on the CPU, one column of a wave at a time: all the columns at once would evict
// each other from the cache.
#include <omp.h>

#include <atomic>
#include <vector>

#include "lib/exec/dispatch.hpp"
#include "strategies/sort/packed/marks.hpp"

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace semipic::packed {
namespace {

/// Fewer slots than this in a wave do not repay waking the threads.
constexpr std::size_t least_parallel_wave = 4096;
/// A store of more particles than this does not stay in any cache.
constexpr std::size_t most_cached = 1 << 19;

/// Writes without first reading the cache line, where the processor can.
template <class T>
void store_past_cache(T* to, T value) {
#ifdef __x86_64__
  if constexpr (sizeof(T) == sizeof(int))
    return _mm_stream_si32(reinterpret_cast<int*>(to), static_cast<int>(value));
  return _mm_stream_si64(reinterpret_cast<long long*>(to), static_cast<long long>(value));
#else
  *to = value;
#endif
}

/// The arrivals from other rows are misses that the processor cannot foresee, so every value is asked for
/// early.
template <class T>
void gather(T* to, const T* from, const Slot* source, std::size_t size, bool cached) {
  constexpr std::size_t ahead = 1536 / sizeof(T);
  std::size_t i = 0;
  if (!cached) {
#pragma GCC unroll 8
    for (; i + ahead < size; ++i) {
      __builtin_prefetch(from + source[i + ahead]);
      store_past_cache(to + i, from[source[i]]);
    }
  }
  for (; i < size; ++i) to[i] = from[source[i]];
}

struct Column {
  std::byte* data;
  std::size_t width;
};

}  // namespace

void move_on_cpu(Particles& particles, const Moves& moves) {
  std::vector<Column> columns;
  const auto note = [&](auto& array, std::size_t width) {
    columns.push_back({array.memory().data(), width});
  };
  particles.for_each_attribute(note);
  note(particles.key, sizeof(Bin));
#pragma omp parallel if (moves.wave > least_parallel_wave)
  moves.for_each_wave(particles, [&](std::size_t first, std::size_t end) {
    const std::size_t threads = omp_get_num_threads(), thread = omp_get_thread_num();
    const std::size_t low = first + (end - first) * thread / threads,
                      high = first + (end - first) * (thread + 1) / threads;
    for (const Column& column : columns) {
      with_word(column.width, [&]<class T>(T) {
        T* values = reinterpret_cast<T*>(column.data);
        gather(values + low, values + moves.shift, moves.source + low, high - low,
               particles.size <= most_cached);
      });
    }
    std::atomic_thread_fence(std::memory_order_seq_cst);  // for the stores past the cache
#pragma omp barrier
  });
}

}  // namespace semipic::packed
