// The `species` section of a case file.
#include <fmt/format.h>

#include <algorithm>

#include "lib/case/case_sections.hpp"
#include "lib/case/spelling.hpp"

namespace semipic {
namespace {

constexpr std::size_t most_species = 1000;
constexpr std::size_t longest_species_name = 64;
/// Two pairs of twins are the fewest whose spread can be normalised.
constexpr int least_quiet_particles = 4;

Species parse_identity(const InputObject& keys, const std::vector<Species>& earlier) {
  const Input name = keys.at("name");
  const Input ratio = keys.at("charge_to_mass");
  Species species{name.text(), ratio.number()};
  if (!is_plain_name(species.name) || species.name.size() > longest_species_name) {
    name.expected(fmt::format("a name of up to {} letters, digits and _", longest_species_name));
  }
  for (const Species& other : earlier) {
    if (other.name == species.name) name.fail(fmt::format("the name \"{}\" is repeated", species.name));
  }
  if (species.charge_to_mass == 0) ratio.fail("must not be 0");
  return species;
}

ListedParticle parse_particle(const Input& input, const Grid& grid, double charge_to_mass) {
  const std::vector<Input> items = input.list(7);
  ListedParticle particle;
  for (int axis = 0; axis < 3; ++axis) {
    particle.position[axis] = items[axis].number();
    particle.velocity[axis] = items[3 + axis].number();
    if (particle.position[axis] < 0 || particle.position[axis] > grid.length[axis]) {
      items[axis].fail(fmt::format("{} = {} lies outside the box, which runs from 0 to {}", axis_names[axis],
                                   particle.position[axis], grid.length[axis]));
    }
  }
  particle.charge = items[6].number();
  if (particle.charge != 0 && (particle.charge < 0) != (charge_to_mass < 0)) {
    items[6].fail("the charge must have the sign of charge_to_mass, or the mass would be negative");
  }
  return particle;
}

SpeciesSetup parse_listed(const InputObject& keys, const Grid& grid, double charge_to_mass) {
  keys.refuse({"particles_per_cell", "density", "drift", "thermal_speed", "loading", "positions_from"},
              "this species lists its particles");
  SpeciesSetup species;
  species.listed.emplace();
  for (const Input& particle : keys.at("particles").list()) {
    species.listed->push_back(parse_particle(particle, grid, charge_to_mass));
  }
  return species;
}

Formula non_negative_profile(const Input& input) {
  Formula formula = input.profile();
  if (formula.value < 0) input.fail(fmt::format("must not be negative, but is {}", formula.value));
  return formula;
}

SpeciesSetup parse_generated(const InputObject& keys, bool needs_count) {
  SpeciesSetup species;
  if (needs_count || keys.find("particles_per_cell")) {
    species.particles_per_cell = keys.at("particles_per_cell").count(0);
  }
  if (const auto density = keys.find("density")) species.density = non_negative_profile(*density);
  if (const auto drift = keys.find("drift")) {
    species.drift = parse_vector_profile(*drift, {"ampere_share"});
    if (drift->is_object()) {
      const auto share = drift->object({"profile", "modes", "ampere_share"}).find("ampere_share");
      if (share) species.ampere_share = share->number();
    }
  }
  if (const auto speed = keys.find("thermal_speed")) {
    const std::vector<Input> items = speed->is_list() ? speed->list(3) : std::vector<Input>(3, *speed);
    std::transform(items.begin(), items.end(), species.thermal_speed.begin(), non_negative_profile);
  }
  if (const auto loading = keys.find("loading"))
    species.loading = parse_enum<Loading>(*loading, loading_names);
  return species;
}

int index_of_source(const Input& input, const Case& setup) {
  Names names;
  for (const Species& species : setup.problem.species) names.emplace_back(species.name);
  const std::string name = input.text();
  const auto index = static_cast<std::size_t>(std::find(names.begin(), names.end(), name) - names.begin());
  if (index == names.size()) {
    input.fail(fmt::format("no species is named \"{}\"; {}", excerpt(name), suggestion(name, names)));
  }
  if (setup.species[index].listed)
    input.fail(fmt::format("\"{}\" lists its particles; list these too", name));
  return static_cast<int>(index);
}

/// Follows `positions_from` to the species that makes the positions, and takes over its count.
void link_positions(const std::vector<InputObject>& all, std::size_t index, Case& setup) {
  const auto from = all[index].find("positions_from");
  if (!from) return;
  int source = index_of_source(*from, setup);
  for (std::size_t hops = 0; const auto next = all[source].find("positions_from"); ++hops) {
    if (hops == all.size()) from->fail("the species take their positions from one another in a cycle");
    source = index_of_source(*next, setup);
  }
  SpeciesSetup& species = setup.species[index];
  const int count = setup.species[source].particles_per_cell;
  if (const auto own = all[index].find("particles_per_cell"); own && species.particles_per_cell != count) {
    own->fail(fmt::format("must equal the {} of \"{}\", since positions_from takes its positions", count,
                          setup.problem.species[source].name));
  }
  species.positions_from = source;
  species.particles_per_cell = count;
}

void check_quiet(const InputObject& keys, const SpeciesSetup& species) {
  const int count = species.particles_per_cell;
  if (species.loading == Loading::quiet && species.warm() && count > 0 && count < least_quiet_particles) {
    keys.at("loading").fail(fmt::format(
        "a quiet start needs at least {} particles_per_cell to have a temperature", least_quiet_particles));
  }
}

}  // namespace

void parse_species(const Input& input, Case& setup) {
  const std::vector<Input> items = input.list();
  if (items.size() > most_species) input.fail(fmt::format("more than the limit of {}", most_species));
  std::vector<InputObject> all;
  for (const Input& item : items) {
    const InputObject& keys =
        all.emplace_back(item.object({"name", "charge_to_mass", "particles_per_cell", "density", "drift",
                                      "thermal_speed", "loading", "positions_from", "particles"}));
    const Species identity = parse_identity(keys, setup.problem.species);
    const bool needs_count = setup.initial_state.empty() && !keys.find("positions_from");
    setup.problem.species.push_back(identity);
    setup.species.push_back(keys.find("particles")
                                ? parse_listed(keys, setup.problem.grid, identity.charge_to_mass)
                                : parse_generated(keys, needs_count));
  }
  for (std::size_t index = 0; index < all.size(); ++index) {
    link_positions(all, index, setup);
    check_quiet(all[index], setup.species[index]);
  }
}

}  // namespace semipic
