#include "lib/case/idle_keys.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace semipic::detail {
namespace {

bool is_given(const VectorProfile& profile) {
  return !profile.modes.empty() || !std::ranges::all_of(profile.formulas, &Formula::zero);
}

class IdleKeys {
 public:
  void add(bool given, const std::string& path) {
    if (given) paths_.push_back(path);
  }
  /// Of the keys that were added since the last reason.
  void since(std::string_view reason) {
    if (!paths_.empty())
      warnings.push_back(fmt::format("{} {} ignored, since {}", fmt::join(paths_, ", "),
                                     paths_.size() == 1 ? "is" : "are", reason));
    paths_.clear();
  }

  std::vector<std::string> warnings;

 private:
  std::vector<std::string> paths_;
};

void add_loading(const SpeciesSetup& species, const std::string& prefix, IdleKeys& keys) {
  keys.add(species.listed.has_value(), prefix + "particles");
  keys.add(species.particles_per_cell > 0 && !species.positions_from, prefix + "particles_per_cell");
  keys.add(species.positions_from.has_value(), prefix + "positions_from");
  keys.add(!species.density.uniform() || species.density.value != 1, prefix + "density");
  keys.add(is_given(species.drift) || species.ampere_share != 0, prefix + "drift");
  keys.add(species.warm(), prefix + "thermal_speed");
  keys.add(species.kappa > 0, prefix + "kappa");
  keys.add(species.has_velocity(), prefix + "velocity");
  keys.add(species.loading != Loading::random, prefix + "loading");
}

}  // namespace

std::vector<std::string> idle_keys(const Case& setup) {
  const Problem& problem = setup.problem;
  const auto prefix = [&](std::size_t index) { return "species." + problem.species[index].name + "."; };
  IdleKeys keys;
  if (setup.fields_from_file()) {
    keys.add(is_given(setup.fields.e), "fields.E");
    keys.add(is_given(setup.fields.b), "fields.B");
    keys.add(is_given(setup.fields.a), "fields.A");
    keys.add(setup.fields.from_charge, "fields.from_charge");
    keys.since("the fields come from initial_state; set initial_state.fields=false to use the case's");
  }
  if (setup.particles_from_file()) {
    for (std::size_t index = 0; index < setup.species.size(); ++index) {
      const bool feeds = problem.has_open_faces() && problem.species[index].inject &&
                         setup.species[index].particles_per_cell > 0;
      if (!feeds) add_loading(setup.species[index], prefix(index), keys);
    }
    keys.add(setup.fields.from_charge && !setup.fields_from_file(), "fields.from_charge");
    keys.since("the particles come from initial_state; set initial_state.particles=false to use the case's");
  }
  if (problem.smoothing.passes == 0) {
    keys.add(problem.smoothing.stencil != Smoothing{}.stencil, "smoothing.stencil");
    keys.add(problem.smoothing.alpha != Smoothing{}.alpha, "smoothing.alpha");
    keys.since("smoothing.passes is 0");
  }
  if (!problem.has_open_faces()) {
    keys.add(problem.outside.e_outside.has_value(), "fields.E_outside");
    keys.add(problem.outside.b_outside.has_value(), "fields.B_outside");
    keys.add(problem.outside.admittance != Surroundings{}.admittance, "fields.admittance");
    keys.since("the box has no open face");
  }
  if (problem.species.empty()) {
    keys.add(!problem.outside.absorber.zero(), "absorber");
    keys.since("the case has no species");
  }
  if (problem.exits_of({.at_walls = AtWalls::absorb}) == problem.grid.open_faces()) {
    for (std::size_t index = 0; index < problem.species.size(); ++index)
      keys.add(problem.species[index].at_walls != Species{}.at_walls, prefix(index) + "at_walls");
    keys.since("the box has no walls");
  }
  const OutputSetup& output = setup.output;
  if (output.fields_every == 0) {
    keys.add(output.average_steps > 1, "output.average_steps");
    keys.add(!output.extra_meshes.empty(), "output.extra_meshes");
    keys.since("output.fields_every is 0");
  }
  if (output.particles_every == 0) {
    keys.add(!output.particle_species.empty(), "output.particle_species");
    keys.add(output.particle_region.is_limited(), "output.particle_region");
    keys.add(output.particle_energy.is_limited(), "output.particle_energy");
    keys.since("output.particles_every is 0");
  }
  return keys.warnings;
}

}  // namespace semipic::detail
