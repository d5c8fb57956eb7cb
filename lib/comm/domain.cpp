// Chooses or checks the split of the mesh among the ranks.
#include "lib/comm/domain.hpp"

#include <fmt/format.h>

#include <cstdint>
#include <limits>

#include "lib/core/error.hpp"
#include "lib/physics/mass_stencil.hpp"

namespace semipic {
namespace {

std::string text_of(Int3 n) { return fmt::format("[{}, {}, {}]", n.x, n.y, n.z); }

Real3 largest_box(const Split& split) {
  return vec_cast<double>(Int3{split.first_cell(0, 1), split.first_cell(1, 1), split.first_cell(2, 1)});
}

bool boxes_are_wide_enough(const Split& split, Shape shape) {
  for (int axis = 0; axis < 3; ++axis) {
    if (split.ranks[axis] > 1 && split.cells[axis] / split.ranks[axis] < reach_of(shape)) return false;
  }
  return true;
}

/// The cells of the busiest rank, and those on the faces that it shares.
double cost_of(const Split& split) {
  const Real3 box = largest_box(split);
  const double volume = box.x * box.y * box.z;
  double cost = volume;
  for (int axis = 0; axis < 3; ++axis) {
    if (split.ranks[axis] > 1) cost += 2 * volume / box[axis];
  }
  return cost;
}

/// Among equals it cuts z first and x last, which keeps rows long.
Split cheapest_split(Int3 cells, Shape shape, int rank_count) {
  std::optional<Split> best;
  for (int x = 1; x <= std::min(rank_count, cells.x); ++x) {
    if (rank_count % x != 0) continue;
    for (int y = 1; y <= std::min(rank_count / x, cells.y); ++y) {
      const Split split{cells, {x, y, rank_count / x / y}};
      if (product(split.ranks) != rank_count || !boxes_are_wide_enough(split, shape)) continue;
      if (!best || cost_of(split) < cost_of(*best)) best = split;
    }
  }
  if (best) return *best;
  throw Unsupported(fmt::format(
      "grid.cells = {} cannot be split among {} ranks, since with this shape each needs at least {} "
      "cell(s) along a split axis; use another number of ranks or more cells",
      text_of(cells), rank_count, reach_of(shape)));
}

Split checked_split(const Split& split, Shape shape, int rank_count) {
  const Real3 ranks = vec_cast<double>(split.ranks);
  if (ranks.x < 1 || ranks.y < 1 || ranks.z < 1) {
    throw BadInput(fmt::format("parallel.ranks = {} must be positive", text_of(split.ranks)));
  }
  if (const double needed = ranks.x * ranks.y * ranks.z; needed != rank_count) {
    throw Unsupported(fmt::format(
        "parallel.ranks = {} needs {:.0f} ranks, but there are {}; start that many, or use \"auto\"",
        text_of(split.ranks), needed, rank_count));
  }
  if (!boxes_are_wide_enough(split, shape)) {
    throw Unsupported(fmt::format(
        "parallel.ranks = {} splits grid.cells = {} too finely, since with this shape each rank needs "
        "at least {} cell(s) along a split axis; use fewer ranks there or more cells",
        text_of(split.ranks), text_of(split.cells), reach_of(shape)));
  }
  return split;
}

/// The mass matrix's blocks and the particles' bins are numbered in 32 bits.
void check_index_range(const Split& split, const Problem& problem) {
  const Real3 box = largest_box(split);
  double points = 1;
  for (int axis = 0; axis < 3; ++axis) {
    const bool flat = box[axis] == 1 && split.ranks[axis] == 1 && problem.grid.periodic(axis);
    points *= flat ? 1 : box[axis] + 1 + 2 * reach_of(problem.shape);
  }
  const double per_point =
      std::max<double>(kinds_of(problem.shape), static_cast<double>(problem.species.size()));
  if (points * per_point < std::numeric_limits<std::uint32_t>::max()) return;
  throw Unsupported(
      fmt::format("grid.cells = {} on {} rank(s) puts {:.0f} cells on one rank, too many for its 32-bit "
                  "indices, and needing {:.0f} bytes of memory for an FP64 mass matrix alone; "
                  "use more ranks or fewer cells",
                  text_of(split.cells), product(split.ranks), box.x * box.y * box.z,
                  points * kinds_of(problem.shape) * block_entries * sizeof(double)));
}

}  // namespace

Domain::Domain(const Problem& problem, const ParallelChoice& choice, int rank_count, int rank)
    : grid_(problem.grid),
      shape_(problem.shape),
      self_exchange_(choice.self_exchange),
      rank_(rank),
      split_(choice.ranks ? checked_split({grid_.cells, *choice.ranks}, shape_, rank_count)
                          : cheapest_split(grid_.cells, shape_, rank_count)) {
  check_index_range(split_, problem);
  layout_ = layout_of(rank);
}

Layout Domain::layout_of(int rank) const {
  const Int3 place = split_.place_of(rank);
  Int3 first;
  Int3 cells;
  for (int axis = 0; axis < 3; ++axis) {
    first[axis] = split_.first_cell(axis, place[axis]);
    cells[axis] = split_.first_cell(axis, place[axis] + 1) - first[axis];
  }
  return make_layout(grid_, shape_, first, cells, self_exchange_);
}

}  // namespace semipic
