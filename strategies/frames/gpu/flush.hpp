// Adds one cell's sums to the global arrays. A lane takes one quantity at one place along x, so that
// neighbouring lanes write neighbouring addresses, and a `source` yields its values along y and z.
#pragma once

#include "strategies/frames/gpu/cell_deposit.hpp"

namespace semipic {

/// Layout::index of a cell's support nodes, for one node along x.
template <Shape shape>
class SupportRows {
 public:
  SEMIPIC_DEVICE SupportRows(const Layout& layout, Int3 cell, int x_node) {
    const int x = layout.stored(0, cell.x + first_node_of(shape) + x_node);
#pragma unroll
    for (int n = 0; n < support_of(shape); ++n) {
      y_[n] = x + layout.stored(1, cell.y + first_node_of(shape) + n) * layout.extent.x;
      z_[n] = layout.stored(2, cell.z + first_node_of(shape) + n) * layout.extent.x * layout.extent.y;
    }
  }
  SEMIPIC_DEVICE int index(int y_node, int z_node) const { return y_[y_node] + z_[z_node]; }

 private:
  int y_[support_of(shape)], z_[support_of(shape)];
};

/// Adds `entries` entries of every block, from `first_entry` on. `source(entry, x_pair, emit)` calls
/// `emit(y_pair, z_pair, value)` for each pair of pairs, in unrolled loops; `entry` counts from 0.
template <Shape shape, int entries, class L, class Source>
SEMIPIC_DEVICE void flush_mass(const DepositTarget<L>& target, Int3 cell, int first_entry,
                               const Source& source) {
#pragma unroll 1
  for (int item = warp::lane(); item < entries * pairs_of(shape); item += warp::size) {
    const int entry = item % entries;
    const NodePair x = pair_at(shape, item / entries);
    const SupportRows<shape> rows(target.layout, cell, x.low);
    source(entry, item / entries, [&](int y_pair, int z_pair, auto value) {
      const NodePair y = pair_at(shape, y_pair);
      const NodePair z = pair_at(shape, z_pair);
      auto* block =
          target.mass.block(kind_of(shape, {x.distance, y.distance, z.distance}), rows.index(y.low, z.low));
      atomic_add(block + first_entry + entry, static_cast<typename L::Mass>(value));
    });
  }
}

/// The same for the four planes of the current, with nodes in place of pairs.
template <Shape shape, class L, class Source>
SEMIPIC_DEVICE void flush_current(const DepositTarget<L>& target, Int3 cell, const Source& source) {
  const int plane = warp::lane() / support_of(shape);
  const int x_node = warp::lane() % support_of(shape);
  if (plane > charge_plane) return;
  const SupportRows<shape> rows(target.layout, cell, x_node);
  source(plane, x_node, [&](int y_node, int z_node, auto value) {
    atomic_add(&target.current(plane, rows.index(y_node, z_node)), static_cast<typename L::Field>(value));
  });
}

}  // namespace semipic
