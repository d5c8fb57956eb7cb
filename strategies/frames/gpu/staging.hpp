// A warp's table in shared memory: a row for each quantity and a column for each lane's particle. Lanes write
// their own columns, and then read whichever entries a product needs.
#pragma once

#include "strategies/frames/gpu/mma_tile.hpp"

namespace semipic {

/// Row padding that keeps the matrix cores' operand loads free of bank conflicts.
inline constexpr int tile_padding = 8;

template <class Real, int rows, int padding = tile_padding>
struct alignas(16) Staging {
  static constexpr int stride = warp::size + padding;
  static constexpr int size = rows * stride;

  Real value[size];

  SEMIPIC_DEVICE void put(int row, Real quantity) { value[row * stride + warp::lane()] = quantity; }
  /// `particle` is even.
  SEMIPIC_DEVICE Two<Real> two(int row, int particle) const {
    return *reinterpret_cast<const Two<Real>*>(value + row * stride + particle);
  }
  /// This lane's part of the batch that starts at particle `first`.
  SEMIPIC_DEVICE Two<Real> operand(int row, int first) const {
    return two(row, first + 2 * Lanes::depth(warp::lane()));
  }
};

}  // namespace semipic
