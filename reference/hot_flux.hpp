// What a drifting Maxwell-Juettner plasma sends through a face. docs/relativity.md derives it.
#pragma once

#include <array>
#include <functional>

#include "lib/core/surroundings.hpp"

namespace semipic::reference {

class HotFlux {
 public:
  HotFlux(const FacePlasma& plasma, const Feed& feed);

  /// Of a unit density in the box's frame.
  double flux() const;
  /// u of one newcomer. `units(attempt)` gives that attempt's four random numbers.
  Real3 draw(const std::function<std::array<double, 4>(int attempt)>& units) const;

 private:
  double log_density(double rapidity) const;

  int axis_;
  double inward_, temperature_;
  Real3 drift_;      ///< gamma times the velocity
  double rapidity_;  ///< inward, in the frame where the plasma does not move along the face
  double low_ = 0, high_ = 0, log_peak_ = 0;
};

}  // namespace semipic::reference
