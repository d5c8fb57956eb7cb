// {"type": "rms_speed", "of": SPECIES}: the root mean square speed of one species.
#pragma once

#include <cmath>
#include <semipic/diagnostic.hpp>

namespace semipic {

class RmsSpeed final : public Diagnostic {
 public:
  RmsSpeed(const Context& context, int species) : context_(context), species_(species) {}

  std::vector<std::string> columns() const override {
    return {context_.problem().species[species_].name + ".speed"};
  }
  std::vector<double> measure(const State& state) const override {
    const Real3 squares = spread_of(context_, state.particles, species_, Attribute::velocity).mean_square;
    return {std::sqrt(squares.x + squares.y + squares.z)};
  }

 private:
  const Context& context_;
  int species_;
};

inline DiagnosticEntry diagnostic_rms_speed() {
  DiagnosticEntry entry{"rms_speed", "of one species; a worked example", {"of"}};
  entry.read = [](const InputObject& keys, const Problem& problem) {
    Names names;
    for (const Species& species : problem.species) names.push_back(species.name);
    if (names.empty()) keys.at("of").fail("the case has no species");
    const int species = static_cast<int>(keys.at("of").one_of(names));
    return DiagnosticRecipe{
        .make = [species](const Context& context) { return std::make_unique<RmsSpeed>(context, species); },
        .values = 1};
  };
  return entry;
}

}  // namespace semipic
