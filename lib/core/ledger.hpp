// What has entered and left the box, where a run is not closed. The entries add up to the change of its
// energy, so a run whose energy is not constant can still be held to round-off.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <numeric>
#include <string_view>

namespace semipic {

/// Positive is into the box.
struct Ledger {
  enum Account {
    injected,  ///< with new particles
    escaped,   ///< with removed particles
    poynting,  ///< through the faces, as fields
    antenna,   ///< by outside currents and forces
    layer,     ///< by a conductivity
    theta,     ///< by the damping of theta > 1/2
    accounts
  };
  static constexpr std::array<std::string_view, accounts> names{"injected", "escaped", "poynting",
                                                                "antenna",  "layer",   "theta"};

  std::array<double, accounts> energy{};
  std::int64_t particles = 0;
  double peak = 0;  ///< the largest that `total` has been
  /// What rounding has left out of each account. In a flow they grow far beyond the box's own energy.
  std::array<double, accounts> rest{};

  double total() const { return std::accumulate(energy.begin(), energy.end(), 0.0); }

  Ledger& operator+=(const Ledger& more) {
    for (int account = 0; account < accounts; ++account) {
      const double before = energy[account], term = more.energy[account] + rest[account];
      energy[account] += term;
      rest[account] = term - (energy[account] - before);
    }
    particles += more.particles;
    peak = std::max(peak, total());
    return *this;
  }
};

}  // namespace semipic
