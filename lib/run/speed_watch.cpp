#include "lib/run/speed_watch.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "lib/diagnostics/diagnostic.hpp"

namespace semipic::detail {

SpeedWatch::SpeedWatch(const Prepared& run)
    : last_step_(run.setup.steps),
      warned_(run.setup.problem.scheme.relativistic ||
              std::ranges::any_of(run.survey.species, &SpeciesSurvey::exceeds_light)) {}

void SpeedWatch::watch(Engine& engine, std::int64_t step, const Console& console) {
  // Powers of four catch a violent start, and a prime does not fall in with an oscillation.
  constexpr std::int64_t look_every = 499;
  constexpr double beyond_any_speed = 1e150;
  const auto number = static_cast<std::uint64_t>(step);
  const bool early = step < look_every && std::has_single_bit(number) && std::countr_zero(number) % 2 == 0;
  if (warned_ || !(early || step % look_every == 0 || step == last_step_)) return;
  const Context& context = engine.context();
  const std::vector<Species>& species = context.problem().species;
  for (int index = 0; index < std::ssize(species) && !warned_; ++index) {
    const HistogramRequest too_fast{{index}, {{Coordinate::speed, 1, 1, beyond_any_speed}}};
    const double share = make_diagnostic(context, too_fast)->measure(engine.state()).front();
    warned_ = share > 0;
    if (!warned_) continue;
    console.warn(
        fmt::format("at step {}, {:.3g}% of species {} is above the speed of light (c = 1), and the "
                    "model is not relativistic without scheme.relativistic=true",
                    step, 100 * share, species[index].name));
  }
}

}  // namespace semipic::detail
