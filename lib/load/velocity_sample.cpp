#include "lib/load/velocity_sample.hpp"

#include <algorithm>

#include "lib/load/scalar_profile.hpp"
#include "lib/load/survey.hpp"
#include "lib/particles/velocity_draw.hpp"

namespace semipic::detail {

VelocitySample::VelocitySample(const Case& setup, int species, const std::optional<Feed>& feed) {
  constexpr int trials = 1 << 14;
  const SpeciesSetup& own = setup.species[species];
  if (!own.has_velocity()) return;
  const Real3 length = setup.problem.grid.length;
  const std::array formulas{profile_of(own.velocity[0]), profile_of(own.velocity[1]),
                            profile_of(own.velocity[2])};
  Evaluator density(own.density);
  const RandomStream random{setup.seed, static_cast<std::uint64_t>(species)};
  double count = 0;
  Real3 squares;
  for (int trial = 0; trial < trials; ++trial) {
    Real3 place = random.uniform(trial, Draw::position), v;
    if (feed) place[feed->axis] = feed->side == 0 ? face_inset : 1 - face_inset;
    const Real3 x{place.x * length.x, place.y * length.y, place.z * length.z};
    if (density(x) == 0) continue;
    const FormulaDraws draws(random, trial);
    ++count;
    for (int axis = 0; axis < 3; ++axis) {
      const std::vector<formula::Instruction>& code = formulas[axis].code;
      v[axis] = ProfileCode{code.data(), static_cast<int>(code.size())}(x, 0, draws.values);
      if (!std::isfinite(v[axis])) refuse_value(own.velocity[axis], v[axis], x);
      least[axis] = std::min(least[axis], v[axis]), most[axis] = std::max(most[axis], v[axis]);
      const double departure = v[axis] - mean[axis];
      mean[axis] += departure / count;
      squares[axis] += departure * (v[axis] - mean[axis]);
      spread[axis] = std::sqrt(squares[axis] / count);
    }
    peak_speed = std::max(peak_speed, norm(v));
  }
}

}  // namespace semipic::detail
