// A field system so small that one block of a GPU solves it sooner than a host can queue its kernels.
#pragma once

#include "lib/core/choice.hpp"
#include "lib/maxwell/coefficients.hpp"
#include "lib/maxwell/mesh.hpp"

namespace semipic::detail {

/// The FP64 operator of a whole mesh. small_system_gpu.hpp applies it.
struct SmallSystem {
  Mesh mesh;
  Coefficients coefficients;
  Smoothing smoothing;
  PackedMass mass;
  double *scratch, *more_scratch;  ///< each has room for a vector
};

inline constexpr int most_small_nodes = 1024;

inline bool is_small(const Problem& problem) {
  constexpr std::int64_t most_blocks = std::int64_t{3} * most_small_nodes;  // of M that a product reads
  const Int3 nodes = problem.grid.nodes();
  std::int64_t blocks = product(nodes);
  for (int axis = 0; axis < 3; ++axis) blocks *= nodes[axis] > 1 ? 2 * reach_of(problem.shape) + 1 : 1;
  return blocks <= most_blocks && !problem.damps_fields();
}

/// Whether that is the fastest way. One block has no preconditioner, so the system must not be stiff.
inline bool solves_in_one_block(const Problem& problem, const PlasmaSketch& plasma, Backend backend,
                                int ranks) {
  constexpr double stiffest = 16;
  return is_gpu(backend) && ranks == 1 && is_small(problem) &&
         curl_curl_norm(problem) + plasma.peak_mu < stiffest;
}

}  // namespace semipic::detail
