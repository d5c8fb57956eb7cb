// The sums of a repeatable deposit by cells. Warps reach a node in no fixed order, and floating-point
// additions round differently in each order. So a warp only writes its sums down, and each mesh point then
// collects them.
#pragma once

#include <cstdint>

#include "lib/particles/interfaces.hpp"

namespace semipic {

/// A row of sums for each part of a cell (BinParts). Null where the sums go straight to the mesh.
struct HeldRows {
  double* values = nullptr;
  std::uint8_t* filled = nullptr;  ///< by row; a part with no particle writes nothing
};

class HeldSums {
 public:
  /// Rows for a deposit of the selected particles, which may be pushed meanwhile; or none, unless the run is
  /// repeatable.
  HeldRows open(const Context& context, const Particles& particles, const Selection& selection);
  /// Adds the rows to the moments.
  void close(const Context& context, const BinGrid& grid, Moments& moments);

 private:
  Array<double> values_;
  Array<std::uint8_t> filled_;
  int part_bits_ = 0;
};

}  // namespace semipic
