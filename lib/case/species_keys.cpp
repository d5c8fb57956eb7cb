// The `species` section of a case file.
#include <fmt/format.h>

#include <algorithm>

#include "lib/case/keys.hpp"
#include "lib/case/spelling.hpp"

namespace semipic {
namespace {

using namespace detail;

constexpr std::size_t most_species = 1000;
constexpr std::size_t longest_species_name = 64;
/// Two pairs of twins are the fewest whose spread can be normalised.
constexpr int least_quiet_particles = 4;

/// One item of the list, which a Case keeps in two places.
struct Item {
  Species identity;
  SpeciesSetup setup;
  std::string positions_from;
  const Grid* grid = nullptr;
};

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

Value<Item> listed_particles() {
  const auto read = [](const Input& input, Item& item) {
    item.setup.listed.emplace();
    for (const Input& particle : input.list()) {
      item.setup.listed->push_back(parse_particle(particle, *item.grid, item.identity.charge_to_mass));
    }
  };
  const auto write = [](const Item& item) {
    if (!item.setup.listed) return Json();
    Json list = Json::array();
    for (const auto& [x, v, charge] : *item.setup.listed)
      list.push_back(Json::array({x.x, x.y, x.z, v.x, v.y, v.z, charge}));
    return list;
  };
  return {read, write, list_schema(list_schema(number().schema, 7))};
}

Value<Formula> non_negative_profile() {
  return profile()
      .then([](const Input& input, Formula& formula) {
        if (formula.value < 0) input.fail(fmt::format("must not be negative, but is {}", formula.value));
      })
      .stating({{"minimum", 0}});
}

/// A vector profile whose object form has one more key.
Value<SpeciesSetup> drift() {
  Keys<SpeciesSetup> keys;
  for (const Key<VectorProfile>& part : vector_profile_keys())
    keys.push_back(key(part.name, part.value, "", &SpeciesSetup::drift));
  keys.push_back(key("ampere_share", number(), "The share of curl B that this species carries.",
                     &SpeciesSetup::ampere_share)
                     .written_if([](const SpeciesSetup& species) { return species.ampere_share != 0; }));
  const Value<SpeciesSetup> list = keys.front().value;
  const Value<SpeciesSetup> object = section(keys);
  return {[=](const Input& input, SpeciesSetup& species) {
            (input.is_object() ? object : list).read(input, species);
          },
          [=](const SpeciesSetup& species) {
            return (species.drift.modes.empty() && species.ampere_share == 0 ? list : object).write(species);
          },
          any_of(list.schema, object.schema)};
}

/// Both of these take null for their default.
Value<double> kappa() {
  const auto read = [](const Input& input, double& value) {
    if (input.json().is_null()) return;
    value = input.number();
    if (value <= 1.5)
      input.fail(fmt::format("must be above 1.5, or the variance is infinite, but is {}", value));
  };
  return {read, [](const double& value) { return value > 0 ? Json(value) : Json(); },
          any_of({{"type", "null"}}, number().stating({{"exclusiveMinimum", 1.5}}).schema)};
}

Value<std::array<Formula, 3>> drawn_velocity() {
  using Formulas = std::array<Formula, 3>;
  Value<Formula> one = profile();
  one.read = [](const Input& input, Formula& formula) { formula = input.random_profile(); };
  const Value<Formulas> three = fixed_list<Formulas>(one);
  const auto read = [inner = three.read](const Input& input, Formulas& formulas) {
    if (!input.json().is_null()) inner(input, formulas);
  };
  const auto write = [inner = three.write](const Formulas& formulas) {
    return std::ranges::all_of(formulas, &Formula::zero) ? Json() : inner(formulas);
  };
  return {read, write, any_of({{"type", "null"}}, three.schema)};
}

/// The keys that do not apply to a species which lists its particles.
Keys<Item> generating_keys() {
  using S = SpeciesSetup;
  return {
      key("particles_per_cell", count(0), "", &Item::setup, &S::particles_per_cell).without_default(),
      key("density", non_negative_profile(), "|charge density| in e n0.", &Item::setup, &S::density),
      key("drift", drift(), "The mean velocity.", &Item::setup),
      key("thermal_speed", one_or_each<std::array<Formula, 3>>(non_negative_profile()), "", &Item::setup,
          &S::thermal_speed),
      key("kappa", kappa(), "A kappa distribution, whose variance is thermal_speed^2.", &Item::setup,
          &S::kappa)
          .without_default(),
      key("velocity", drawn_velocity(), "Added to the drift; it may use the draws u1 to u4 and n1 to n4.",
          &Item::setup, &S::velocity)
          .without_default(),
      key("loading", one_of<Loading>(as_names(loading_names)), "", &Item::setup, &S::loading),
      key("inject", boolean(), "Open faces feed it with its own plasma.", &Item::identity, &Species::inject),
      key("positions_from", text(), "Start on this species' positions.", &Item::positions_from)
          .written_if([](const Item& item) { return !item.positions_from.empty(); }),
  };
}

Keys<Item> item_keys() {
  const auto not_zero = [](const Input& input, double& value) {
    if (value == 0) input.fail("must not be 0");
  };
  Keys<Item> keys{
      key("name", plain_name(longest_species_name), "", &Item::identity, &Species::name).required(),
      key("charge_to_mass", number().then(not_zero).stating({{"not", {{"const", 0}}}}), "", &Item::identity,
          &Species::charge_to_mass)
          .required(),
      key("at_walls", one_of<AtWalls>({"reflect", "absorb"}), "At PEC and PMC walls.", &Item::identity,
          &Species::at_walls),
      key("particles", listed_particles(), "Each is [x, y, z, vx, vy, vz, charge]."),
  };
  for (const Key<Item>& generating : generating_keys()) {
    keys.push_back(generating.written_if([](const Item& item) { return !item.setup.listed; }));
  }
  return keys;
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

void read_species(const Keys<Item>& keys, const Input& input, Case& setup) {
  const std::vector<Input> items = input.list();
  if (items.size() > most_species) input.fail(fmt::format("more than the limit of {}", most_species));
  Names generating = names_of(generating_keys());
  std::erase(generating, "inject");
  std::vector<InputObject> all;
  for (const Input& object : items) {
    const InputObject& given = all.emplace_back(object.object(names_of(keys)));
    Item item{.grid = &setup.problem.grid};
    read_keys(keys, given, item);
    if (std::ranges::count(setup.problem.species, item.identity.name, &Species::name) > 0) {
      given.at("name").fail(fmt::format("the name \"{}\" is repeated", item.identity.name));
    }
    if (item.setup.kappa > 0 && !item.setup.warm() && !item.setup.listed)
      given.at("kappa").fail("needs a thermal_speed");
    if (item.setup.listed) {
      if (const auto inject = given.find("inject"); inject && inject->boolean())
        inject->fail("a species that lists its particles has no plasma to inject");
      given.refuse(generating, "this species lists its particles");
      item.identity.inject = false;
    } else if (!setup.particles_from_file() && !given.find("positions_from")) {
      given.at("particles_per_cell");  // required, then
    }
    setup.problem.species.push_back(item.identity);
    setup.species.push_back(std::move(item.setup));
  }
  for (std::size_t index = 0; index < all.size(); ++index) {
    link_positions(all, index, setup);
    check_quiet(all[index], setup.species[index]);
  }
}

}  // namespace

Value<Case> detail::species_list() {
  const Keys<Item> keys = item_keys();
  const Value<Item> item = section(keys).named("species");
  const auto write = [write_item = item.write](const Case& setup) {
    const std::vector<Species>& identities = setup.problem.species;
    Json list = Json::array();
    for (std::size_t index = 0; index < setup.species.size(); ++index) {
      const std::optional<int> source = setup.species[index].positions_from;
      list.push_back(
          write_item({identities[index], setup.species[index], source ? identities[*source].name : ""}));
    }
    return list;
  };
  return Value<Case>{[keys](const Input& input, Case& setup) { read_species(keys, input, setup); }, write,
                     list_schema(item.schema)}
      .stating({{"maxItems", most_species}});
}

void parse_species(const Input& input, Case& setup) { read_species(item_keys(), input, setup); }

}  // namespace semipic
