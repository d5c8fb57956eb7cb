// What a push needs for `scheme.gauss = "displace"`: it adds the gather of Fields::shift, at the old offset,
// to the new offset of each electron.
#pragma once

#include <algorithm>
#include <limits>

#include "lib/core/problem.hpp"

namespace semipic {

/// Tells the species that are displaced by their beta = (q/m) dt / 2. With the scheme off, none is.
class ElectronTest {
 public:
  explicit ElectronTest(const Problem& problem) {
    for (const Species& species : problem.species) {
      if (problem.scheme.displaces() && problem.is_electron(species))
        largest_beta_ = std::max(largest_beta_, species.charge_to_mass * problem.dt / 2);
    }
  }

  SEMIPIC_HD bool operator()(double beta) const { return beta <= largest_beta_; }
  SEMIPIC_HD bool takes_any() const { return largest_beta_ > none; }

 private:
  static constexpr double none = std::numeric_limits<double>::lowest();
  double largest_beta_ = none;
};

}  // namespace semipic
