// The moves of `sort=packed` on the CPU, one column of a wave at a time: all the columns at once would evict
// each other from the cache.
#include <omp.h>

#include <atomic>
#include <bit>
#include <vector>

#include "lib/exec/dispatch.hpp"
#include "strategies/frames/cpu/pack.hpp"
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

constexpr std::size_t line_bytes = 64;

/// Fills a cache line without first reading it, where the processor can.
template <class T>
void fill_line(T* to, const T* from, const Slot* source) {
  constexpr int lanes = line_bytes / 2 / sizeof(T);
  SEMIPIC_UNROLL
  for (int half = 0; half < 2; ++half, to += lanes, source += lanes) {
    cpu::Pack<T, lanes> values;
    SEMIPIC_UNROLL
    for (int lane = 0; lane < lanes; ++lane) values[lane] = from[source[lane]];
#ifdef __x86_64__
    _mm256_stream_si256(reinterpret_cast<__m256i*>(to), std::bit_cast<__m256i>(values));
#else
    cpu::store(to, values);
#endif
  }
}

/// Arrivals from other rows of cells are misses that the processor cannot foresee. So the old slots are asked
/// for in their order, before any cell that they might move to is reached; and single values are asked for
/// too, unless few particles move and the cache keeps the slots for that long.
struct Fetching {
  std::ptrdiff_t reach;  ///< in slots; 0 if no cache would keep so many
  bool single_values;

  Fetching(const Particles& particles, const Moves& moves) {
    constexpr std::size_t in_last_cache = 1 << 20, in_own_cache = 1 << 17, few_are_one_in = 6, margin = 512;
    const Int3 cells = particles.grid().cells;
    const std::size_t row = particles.size / cells.y / cells.z;
    const std::size_t slots = margin + (cells.z > 1 ? row * cells.y : 0) + (cells.y > 1 ? row : 0);
    reach = slots <= in_last_cache ? static_cast<std::ptrdiff_t>(slots) : 0;
    single_values = slots > in_own_cache || moves.movers > particles.size / few_are_one_in;
  }
};

/// Fills the slots [first, end), line by line in the `direction` of the waves.
template <class T>
void gather(T* to, const T* from, const Slot* source, std::ptrdiff_t first, std::ptrdiff_t end,
            std::ptrdiff_t direction, Fetching fetching) {
  constexpr std::ptrdiff_t line = line_bytes / sizeof(T), lines_ahead = 24;
  for (; first < end && reinterpret_cast<std::uintptr_t>(to + first) % line_bytes != 0; ++first)
    to[first] = from[source[first]];
  for (; (end - first) % line != 0; --end) to[end - 1] = from[source[end - 1]];
  const std::ptrdiff_t step = direction * line, far = direction * fetching.reach * std::ptrdiff_t{sizeof(T)};
  std::ptrdiff_t i = direction > 0 ? first : end - line;
  for (std::ptrdiff_t left = (end - first) / line; left > 0; --left, i += step) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the address may lie outside the array
    __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<std::uintptr_t>(from + i) + far), 0, 2);
    if (fetching.single_values && left > lines_ahead) {
      SEMIPIC_UNROLL
      for (int n = 0; n < line; ++n) __builtin_prefetch(from + source[i + lines_ahead * step + n]);
    }
    fill_line(to + i, from, source + i);
  }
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
  const Fetching fetching(particles, moves);
#pragma omp parallel if (moves.wave > least_parallel_wave)
  moves.for_each_wave(particles, [&](std::ptrdiff_t first, std::ptrdiff_t end) {
    const std::ptrdiff_t threads = omp_get_num_threads(), thread = omp_get_thread_num();
    const std::ptrdiff_t low = first + (end - first) * thread / threads,
                         high = first + (end - first) * (thread + 1) / threads;
    for (const Column& column : columns) {
      with_word(column.width, [&]<class T>(T) {
        T* values = reinterpret_cast<T*>(column.data);
        const T* old = values + moves.shift;
        if (particles.size > most_cached)
          return gather(values, old, moves.source, low, high, moves.shift < 0 ? -1 : 1, fetching);
        for (std::ptrdiff_t i = low; i < high; ++i) values[i] = old[moves.source[i]];
      });
    }
    std::atomic_thread_fence(std::memory_order_seq_cst);  // for the stores past the cache
#pragma omp barrier
  });
}

}  // namespace semipic::packed
