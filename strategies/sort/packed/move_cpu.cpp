// The moves of `sort=packed` on the CPU, one column of a block at a time: all the columns at once would evict
// each other from the cache.
#include <algorithm>
#include <vector>

#include "lib/exec/dispatch.hpp"
#include "strategies/sort/packed/marks.hpp"

namespace semipic::packed {
namespace {

constexpr std::size_t block = 4096;

template <class T>
void gather(T* __restrict__ to, const T* __restrict__ from, const Slot* __restrict__ source, std::size_t size) {
#pragma GCC unroll 8
  for (std::size_t i = 0; i < size; ++i) to[i] = from[source[i]];
}

struct Column {
  std::byte* data;
  std::size_t width;
};

}  // namespace

void move_on_cpu(Particles& particles, const Moves& moves) {
  std::vector<Column> columns;
  const auto note = [&](auto& array, std::size_t width) { columns.push_back({array.memory().data(), width}); };
  particles.for_each_attribute(note);
  note(particles.key, sizeof(Bin));
#pragma omp parallel if (particles.wave() > block)
  moves.for_each_wave(particles, [&](std::size_t first, std::size_t end) {
#pragma omp for schedule(static)
    for (std::size_t low = first; low < end; low += block) {
      for (const Column& column : columns) {
        with_word(column.width, [&]<class T>(T) {
          T* values = reinterpret_cast<T*>(column.data);
          gather(values + low, values + moves.shift, moves.source + low, std::min(end - low, block));
        });
      }
    }
  });
}

}  // namespace semipic::packed
