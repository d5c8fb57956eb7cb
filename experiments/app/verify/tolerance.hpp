// How large an error may be: the size of the terms that a stage adds up, times the rounding of its types.
#pragma once

#include "lib/registry/resolve.hpp"

namespace semipic::verify {

/// Sums of magnitudes, so that a result that cancels to nothing still has a scale. A node takes the largest
/// sum among its neighbours: a crowded cell then hides no error far from it, and a void must be exactly zero.
struct Scales {
  HostField charge;          ///< sum |q| W / V_g
  HostField current;         ///< sum |q v| W / V_g
  HostField mass;            ///< sum |beta q| W / V_g
  double difference = 0;     ///< bounds the curls and the divergence
  double operator_norm = 0;  ///< bounds A
  double source = 0;         ///< bounds the terms of the right-hand side

  /// Bounds the terms of A x - b.
  double system(double x_largest) const { return operator_norm * x_largest + source; }
};

Scales scales_of(const Problem& problem, const HostState& state);
/// The same for this plan. A repeatable `stream` on a GPU sums in fixed point, whose unit is common to all
/// nodes. It has some 8 bits more than FP64 at the fullest node, and so no better accuracy at a node below
/// 2^-8 of that.
Scales scales_of(const Problem& problem, const HostState& state, const Plan& plan);

/// Each is relative to its scale.
struct Tolerances {
  double moments = 0;  ///< also for what is linear in them: the operator, the solve and Gauss's law
  double fields = 0;
  double velocity = 0;
  double position = 0;
};

Tolerances tolerances_of(const Problem& problem, const HostState& state, const Plan& plan);

}  // namespace semipic::verify
