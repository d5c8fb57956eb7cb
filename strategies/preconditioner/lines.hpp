// `preconditioner=lines`: for each wave across one axis, a banded system along it, with M averaged over
// planes.
#pragma once

#include "lib/maxwell/image.hpp"
#include "strategies/preconditioner/modes.hpp"

namespace semipic::detail {

struct LineSystems {
  Spectrum spectrum;
  int axis;
  Int3 across;  ///< the other two axes, in x and y
  Mirrored ends;
  bool cut_low, cut_high;  ///< another rank goes on, and its nodes count as zero
  Vec3<float> curl;        ///< h / (4 dx)
  int reach;               ///< of M
  int filter_reach;        ///< as far as it is kept
  int band;                ///< unknowns on either side of the diagonal
  int kinds, lines;        ///< of waves for each pair of modes, and in all
  unsigned open = 0;       ///< bits 0 and 1 are set for open ends
  float leaving = 0;       ///< h K there

  const float* profile;   ///< [distance][entry][reach + node]: the mean of 4 pi h M over a plane
  const float* filter;    ///< [pair of modes][0 .. filter_reach]: the stencil of S along the line
  const float* diagonal;  ///< [node]: 1 plus the mean of h sigma over a plane
  /// [line][column][re, im][2 band + 1]: the factors L and U, with the pivot's inverse in the middle.
  float* factors;
  float* vectors;  ///< [line][re, im][band + unknowns + band]

  SEMIPIC_HD unsigned open_at(int node) const {
    return open & ((node == 0 ? 1U : 0) | (node == ends.nodes - 1 ? 2U : 0));
  }
  SEMIPIC_HD int unknowns() const { return 3 * ends.nodes; }
  SEMIPIC_HD int width() const { return 2 * band + 1; }
  SEMIPIC_HD int vector_size() const { return unknowns() + 2 * band; }
  SEMIPIC_HD float* column(int line, int j) const {
    return factors + (static_cast<std::size_t>(line) * unknowns() + j) * 2 * width() + band;
  }
  /// Of a node among the unknowns. A ring is walked from both ends at once, which keeps it banded.
  SEMIPIC_HD int place(int node) const {
    if (ends.walls) return node;
    return 2 * node < ends.nodes ? 2 * node : 2 * (ends.nodes - node) - 1;
  }
};

struct LineKernels : KernelTable {
  virtual void factor(Executor& exec, const LineSystems& systems) const = 0;
  virtual void solve(Executor& exec, const LineSystems& systems, float* values, const int* skip) const = 0;
};

}  // namespace semipic::detail
