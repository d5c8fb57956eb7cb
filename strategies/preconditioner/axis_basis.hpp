// The waves that a rank's nodes are resolved into along one axis: cosines and sines over the whole of it, or
// over each of many overlapping tiles.
#pragma once

#include "lib/data/layout.hpp"
#include "strategies/preconditioner/transform.hpp"

namespace semipic::detail {

/// Coefficient `(segment * parts + part) * modes + mode`. Part 0 is the cosine's and part 1 the sine's.
struct Waves {
  int segments = 1, parts = 1, modes = 1;
  /// With one part: the axis ends in mirrors, and bit c is set if component c has sines for cosines.
  bool walls = false;
  int sines = 0;

  SEMIPIC_HD int size() const { return segments * parts * modes; }
};

struct AxisBasis {
  Waves waves;
  std::vector<double> wavenumbers{0.0};  ///< of each mode, in radians per cell
  /// From the stored points, ghosts included if the rank has any neighbour, and back to the owned nodes.
  AxisMatrix forward, inverse;
  /// From every `stride`-th owned node to each segment's mean.
  AxisMatrix mean;
  int stride = 1;
};

/// Whether the transforms read ghosts, which are then the overlap between the ranks' boxes.
inline bool overlaps_ranks(const Layout& layout) {
  return layout.has_neighbour(0) || layout.has_neighbour(1) || layout.has_neighbour(2);
}

/// Tiles are `width` nodes wide. A `width` of 0, or one that the axis does not exceed, takes the axis whole.
Waves waves_along(const Layout& layout, int axis, int width);
/// The mean over a whole axis takes at least `samples` of its nodes.
AxisBasis axis_basis(const Layout& layout, int axis, int width, int samples);

}  // namespace semipic::detail
