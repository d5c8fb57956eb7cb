// Holds the electrons' shift of `scheme.gauss = "displace"` to the reference's displacement.
#pragma once

#include "experiments/app/verify/deviation.hpp"
#include "experiments/app/verify/tolerance.hpp"

namespace semipic::verify {

/// Follows one run, and keeps the reference's charge from step to step.
class ShiftCheck {
 public:
  ShiftCheck(const Problem& problem, const HostState& start);

  /// Takes the state after each step in turn, with its Fields::shift and Fields::held_charge. A node's error
  /// counts by the electrons that feel it, since the displacement of a node with next to none is a ratio of
  /// two roundings.
  Deviation next(const HostState& state, const Scales& scales, HostField shift, const HostField& held);
  /// The latest shift as a length, for the reference's push. It is empty at the start.
  const HostField& displacement() const { return displacement_; }

 private:
  const Problem& problem_;
  double background_;
  HostField charge_, displacement_;
};

}  // namespace semipic::verify
