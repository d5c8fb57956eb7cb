// Kernels that reduce one rank's particles of one species, each weighted by |q|. Results go to device memory.
#pragma once

#include "lib/data/field.hpp"
#include "lib/data/particles.hpp"
#include "lib/diagnostics/request.hpp"
#include "lib/exec/kernels.hpp"

namespace semipic {

/// `momentum` is per mass. Its second moment is the product of its departure from the origin with the
/// velocity's, which makes a pressure. Without relativity it is the same as `velocity`.
enum class Attribute { position, velocity, momentum };

/// The layout of `spread`'s result: the weight, then x, y, z of the first and of the second moments.
namespace spread_term {
inline constexpr int weight = 0, first = 1, second = 4, count = 7;
}

struct HistogramBins {
  HistogramAxis axes[most_histogram_axes];
  Real3 origin;
  int axis_count = 0;
  int size = 1;  ///< the last axis is fastest
  /// Weights are counted in whole units, so that the result does not depend on the order of the additions.
  double units_per_weight = 1;
  BoxRegion region = {};
  // For the coordinates along and across B; otherwise null.
  const Field* b = nullptr;          ///< on the centres, with its ghosts filled
  const Field* b_profile = nullptr;  ///< of B_external, if it has one
  Real3 b_uniform;
};

struct ParticleSumKernels : KernelTable {
  /// Moments of an attribute about `origin`.
  virtual void spread(Executor& exec, const Particles& particles, int species, Real3 spacing,
                      Attribute attribute, Real3 origin, double* out) const = 0;
  /// The result is the first `bins.size` values.
  virtual Array<std::uint64_t> histogram(Executor& exec, const Particles& particles, int species,
                                         Real3 spacing, const HistogramBins& bins) const = 0;
};

}  // namespace semipic
