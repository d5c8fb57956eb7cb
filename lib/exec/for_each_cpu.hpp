// The loops of for_each.hpp on OpenMP threads.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>

namespace semipic {
inline namespace cpu_side {

inline constexpr Side this_side = Side::cpu;

/// Below this many iterations, waking the threads costs more than they save.
inline constexpr std::size_t least_parallel_work = 1024;

template <class T>
inline T atomic_add(T* address, T value) {
  return std::atomic_ref<T>(*address).fetch_add(value, std::memory_order_relaxed);
}

template <class Body>
void for_each(Executor& /*exec*/, std::size_t count, const Body& body) {
#pragma omp parallel for schedule(static) firstprivate(body) if (count >= least_parallel_work)
  for (std::size_t i = 0; i < count; ++i) body(i);
}

template <class Body>
void for_each(Executor& /*exec*/, Int3 extent, const Body& body) {
  const bool parallel = static_cast<std::size_t>(product(extent)) >= least_parallel_work;
#pragma omp parallel for collapse(2) schedule(static) firstprivate(body) if (parallel)
  for (int z = 0; z < extent.z; ++z) {
    for (int y = 0; y < extent.y; ++y) {
      for (int x = 0; x < extent.x; ++x) body(Int3{x, y, z});
    }
  }
}

template <int terms, class Body>
void sum(Executor& /*exec*/, std::size_t count, const Body& body, double* out) {
  constexpr std::size_t most_parts = 128;
  constexpr std::size_t run = 256;  // summing in runs keeps the rounding error near that of a tree
  const std::size_t parts = std::clamp<std::size_t>(count / run, 1, most_parts);
  std::array<Sums<terms>, most_parts> partial;
#pragma omp parallel for schedule(static) firstprivate(body) if (count >= least_parallel_work)
  for (std::size_t part = 0; part < parts; ++part) {
    const std::size_t end = count * (part + 1) / parts;
    for (std::size_t first = count * part / parts; first < end; first += run) {
      Sums<terms> sums;
      for (std::size_t i = first; i < std::min(first + run, end); ++i) body(i, sums);
      for (int term = 0; term < terms; ++term) partial[part][term] += sums[term];
    }
  }
  for (int term = 0; term < terms; ++term) {
    out[term] = 0;
    for (std::size_t part = 0; part < parts; ++part) out[term] += partial[part][term];
  }
}

}  // namespace cpu_side
}  // namespace semipic
