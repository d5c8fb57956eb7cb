// The terms of the field equation that come from outside: open faces, antennas and absorbing layers.
#pragma once

#include "reference/mesh.hpp"

namespace semipic::reference {

/// Throws BadInput where it is not finite.
HostField on_nodes(const Grid& grid, const Profiles& profiles, double time = 0);

/// (K + sigma) e
HostField damped(const Problem& problem, const HostField& e);

/// Those of one step, on the nodes at n + theta.
class Drive {
 public:
  /// `initial` has E(0) and B(0), both on the nodes.
  Drive(const Problem& problem, const HostState& initial, std::int64_t step);

  /// g + sigma E(0) - 4 pi J_ext
  HostField source() const;
  /// J_ext + sigma (E(n + theta) - E(0)) / (4 pi), the current that no particle carries.
  HostField current(const HostField& e_theta) const;
  /// The accounts `poynting`, `antenna` and `layer`.
  Ledger booked(const HostField& e_theta) const;

 private:
  const Problem& problem_;
  HostField g_, antenna_, layer_;  ///< the last is sigma E(0)
};

}  // namespace semipic::reference
