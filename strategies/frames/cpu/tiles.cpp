// Cuts the cells into tiles, and runs threads over them like the squares of a chessboard.
#include "strategies/frames/cpu/tiles.hpp"

#include <algorithm>
#include <cstdint>
#include <exception>

#include "lib/core/box.hpp"
#include "lib/physics/mass_stencil.hpp"

namespace semipic::cpu {
namespace {

/// With fewer particles, waking the threads costs more than they save.
constexpr Slot least_parallel_particles = 1024;

/// Enough to balance uneven plasmas over many threads, while a large grid's tiles keep long rows.
int wanted_tiles_per_colour(Int3 cells) {
  return static_cast<int>(std::clamp<std::int64_t>(product(cells) / 256, 32, 1024));
}

/// Cuts z first and x last, since cells are stored along x. A tile is as thick as the shape's reach, to keep
/// its two neighbours apart, and a cut axis has an even number, so that colours alternate where it wraps.
Int3 tile_counts(Int3 cells, Shape shape) {
  Int3 counts{1, 1, 1};
  int wanted = wanted_tiles_per_colour(cells);
  for (int axis = 2; axis >= 0; --axis) {
    const int pairs = std::min(wanted, cells[axis] / (2 * reach_of(shape)));
    if (pairs < 2) continue;
    counts[axis] = 2 * pairs;
    wanted = (wanted + pairs - 1) / pairs;
  }
  return counts;
}

}  // namespace

Tiles::Tiles(const Particles& particles)
    : cells_(particles.grid().cells),
      counts_(tile_counts(cells_, particles.grid().box.shape)),
      worth_threads_(particles.size >= least_parallel_particles) {}

void Tiles::for_each_by_colour(const Work& work) const {
  sweep({std::min(counts_.x, 2), std::min(counts_.y, 2), std::min(counts_.z, 2)}, work);
}

Tile Tiles::tile_at(Int3 place) const {
  Tile tile{static_cast<std::size_t>((place.z * counts_.y + place.y) * counts_.x + place.x)};
  for (int axis = 0; axis < 3; ++axis) {
    const std::int64_t cells = cells_[axis];
    tile.low[axis] = static_cast<int>(cells * place[axis] / counts_[axis]);
    tile.high[axis] = static_cast<int>(cells * (place[axis] + 1) / counts_[axis]);
  }
  return tile;
}

void Tiles::sweep(Int3 colours, const Work& work) const {
  const Int3 alike{counts_.x / colours.x, counts_.y / colours.y, counts_.z / colours.z};
  const auto tiles_per_colour = static_cast<int>(product(alike));
  std::exception_ptr failure;
#pragma omp parallel if (worth_threads_)
  for (int colour = 0; colour < product(colours); ++colour) {
#pragma omp for schedule(dynamic)
    for (int number = 0; number < tiles_per_colour; ++number) {
      const Int3 p = point_at(number, alike);
      try {
        work(tile_at(point_at(colour, colours) + Int3{p.x * colours.x, p.y * colours.y, p.z * colours.z}));
      } catch (...) {
#pragma omp critical
        failure = std::current_exception();
      }
    }
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace semipic::cpu
