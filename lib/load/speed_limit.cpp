#include "lib/load/speed_limit.hpp"

#include <fmt/format.h>

#include "lib/core/error.hpp"
#include "lib/load/plasma_sample.hpp"

namespace semipic::detail {

constexpr std::string_view three_velocity =
    "with scheme.relativistic it is a three-velocity, v = u / sqrt(1 + u^2)";

void refuse_drift(const std::string& species, bool with_velocity) {
  throw BadInput(fmt::format("species.{}.{}: reaches the speed of light (c = 1); {}", species,
                             with_velocity ? "velocity, with the drift" : "drift", three_velocity));
}

void find_peak_speeds(const Case& setup, Survey& survey) {
  const auto admits = [&](std::size_t species, const Real3& v) {
    double& peak = survey.species[species].peak_speed;
    peak = std::max(peak, std::sqrt(dot(v, v)));
    return dot(v, v) < 1;
  };
  for (std::size_t index = 0; index < setup.species.size(); ++index) {
    const auto& listed = setup.species[index].listed;
    for (std::size_t number = 0; listed && number < listed->size(); ++number) {
      const Real3 v = (*listed)[number].velocity;
      if (admits(index, v)) continue;
      throw BadInput(
          fmt::format("species.{}.particles.{}: its speed {} is not below that of light (c = 1); {}",
                      setup.problem.species[index].name, number, norm(v), three_velocity));
    }
  }
  const PlasmaSample plasma(setup);
  for (const SpeciesSample& species : plasma.species) {
    for_each_point_by_row(plasma.extent, [&](Int3 point) {
      if (species.density(point) > 0 && !admits(species.index, species.drift(point)))
        refuse_drift(setup.problem.species[species.index].name);
    });
  }
}

}  // namespace semipic::detail
