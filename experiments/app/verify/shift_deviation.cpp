#include "experiments/app/verify/shift_deviation.hpp"

#include <numbers>
#include <utility>

#include "lib/core/box.hpp"
#include "reference/gauss.hpp"

namespace semipic::verify {

ShiftCheck::ShiftCheck(const Problem& problem, const HostState& start)
    : problem_(problem),
      background_(reference::background_of(problem, start)),
      charge_(reference::centre_charge(problem, start.particles, background_)) {}

Deviation ShiftCheck::next(const HostState& state, const Scales& scales, HostField shift,
                           const HostField& held) {
  const HostField earlier =
      std::exchange(charge_, reference::centre_charge(problem_, state.particles, background_));
  const HostField expected = reference::displacement(problem_, state, earlier, charge_, held);
  const Real3 spacing = problem_.grid.spacing();
  displacement_ = std::move(shift);

  // The largest charge, or div E / (4 pi), times a cell bounds the flux of the displacement.
  const double charge = largest_magnitude(scales.charge) + largest_magnitude(earlier) +
                        std::abs(background_) + largest_magnitude(held) +
                        scales.difference * largest_magnitude(state.e) / (4 * std::numbers::pi);
  HostField scale = reference::electron_charge(problem_, state.particles);
  for (double& value : scale.values) value = 4 / scales.difference * charge / std::abs(value);
  for_each_point(displacement_.extent, [&](Int3 node) {
    for (int axis = 0; axis < 3; ++axis) displacement_(axis, node) *= spacing[axis];
  });
  return field_deviation("xi", displacement_, expected, scale);
}

}  // namespace semipic::verify
