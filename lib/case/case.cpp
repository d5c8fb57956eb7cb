// The keys of a case file: the top level, and its smaller sections.
#include "lib/case/case.hpp"

#include <fmt/format.h>

#include <charconv>
#include <cmath>

#include "lib/case/automatic.hpp"
#include "lib/case/case_changes.hpp"
#include "lib/case/constant_uses.hpp"
#include "lib/case/keys.hpp"
#include "lib/case/overrides.hpp"
#include "lib/core/error.hpp"

namespace semipic {
namespace {

using namespace detail;

/// Cell numbers and particle ids are 64-bit integers.
constexpr double largest_count = 0x1p62;

double cell_count(const Grid& grid) { return 1.0 * grid.cells.x * grid.cells.y * grid.cells.z; }

Value<Constants> constants() {
  return {[](const Input& input, Constants& values) { values = parse_constants(input); },
          [](const Constants& values) { return Json(values); },
          {{"type", "object"},
           {"maxProperties", 1000},
           {"propertyNames", {{"pattern", "^[A-Za-z_][A-Za-z0-9_]{0,63}$"}}},
           {"additionalProperties", number().schema}}};
}

Key<Grid> boundary_key(int axis) {
  const auto ends = one_or_each<std::array<Boundary, 2>, 2>(one_of<Boundary>(as_names(boundary_names)));
  const auto read = [=](const Input& input, Grid& grid) {
    auto& both = grid.boundaries[axis];
    ends.read(input, both);
    if ((both[0] == Boundary::periodic) != (both[1] == Boundary::periodic)) {
      input.fail(fmt::format("an axis is periodic at both ends or at neither, but one end is \"{}\"",
                             name_of(both[both[0] == Boundary::periodic ? 1 : 0])));
    }
  };
  const auto write = [=](const Grid& grid) {
    const Json both = ends.write(grid.boundaries[axis]);
    return both[0] == both[1] ? both[0] : both;
  };
  const Json is_periodic{{"const", "periodic"}};
  const Json alike{{"if", {{"type", "array"}, {"contains", is_periodic}}},
                   {"then", {{"items", is_periodic}}}};
  return key(axis_names[axis], Value<Grid>{read, write, ends.schema}.stating(alike).named("boundary"), "");
}

Value<Grid> grid() {
  constexpr int most_cells_on_axis = 1'000'000'000;
  return section<Grid>(
      {
          key("cells", triple(count(1, most_cells_on_axis)), "", &Grid::cells).required(),
          key("length", triple(positive()), "In ion inertial lengths; the box starts at 0.", &Grid::length)
              .required(),
          key("boundaries", section<Grid>({boundary_key(0), boundary_key(1), boundary_key(2)}), ""),
      },
      [](const InputObject& given, Grid& grid) {
        if (cell_count(grid) > largest_count)
          given.at("cells").fail("more cells than a 64-bit integer can number");
        if (!std::isnormal(grid.cell_volume())) {
          given.at("length").fail(
              fmt::format("gives a cell volume of {}, which is out of range", grid.cell_volume()));
        }
      });
}

Value<Case> time_steps() {
  return section<Case>({
      key("dt", positive(), "", &Case::problem, &Problem::dt).required(),
      key("steps", step_count(), "", &Case::steps).required().resumable(),
      key("theta", number(0.5, 1), "0.5 conserves energy.", &Case::problem, &Problem::theta),
      key("wall_limit_seconds", number(0), "Stop with a checkpoint after this long; 0 for no limit.",
          &Case::wall_limit_seconds)
          .resumable(),
  });
}

Value<Smoothing> smoothing() {
  constexpr int most_passes = 1000;
  const auto read_stencil = [](const Input& input, int& points) {
    if (input.number() != 7 && input.number() != 27) input.expected("7 or 27");
    points = input.count(7);
  };
  const Value<int> stencil{read_stencil, count(7).write, any_of({{"enum", {7, 27}}}, text().schema)};
  return section<Smoothing>(
      {
          key("stencil", stencil, "", &Smoothing::stencil),
          key("passes", count(0, most_passes), "Applications of the filter.", &Smoothing::passes),
          key("alpha", number(0, 1), "Centre weight; stencil 27 allows only 0.5.", &Smoothing::alpha)
              .written_if([](const Smoothing& filter) { return filter.stencil == 7; }),
      },
      [](const InputObject& given, Smoothing& filter) {
        if (filter.stencil == 7 || filter.alpha == Smoothing{}.alpha) return;
        given.refuse({"alpha"}, "the 27-point stencil always has a centre weight of 0.5 along each axis");
      });
}

Value<Scheme> scheme() {
  return section<Scheme>(
      {
          key("magnetic_field", one_of<Scheme::MagneticField>({"step", "centred", "filtered"}),
              "Particles turn in B(n), in B half a step later, or in that B smoothed like E.",
              &Scheme::magnetic_field),
          key("gauss", one_of<Scheme::Gauss>({"off", "displace"}),
              "Move the electrons to restore Gauss's law.", &Scheme::gauss),
          key("relativistic", boolean(),
              "Particles carry gamma v. It makes centred the default of magnetic_field.",
              &Scheme::relativistic),
      },
      [](const InputObject& given, Scheme& read) {
        if (read.relativistic && !given.find("magnetic_field"))
          read.magnetic_field = Scheme::MagneticField::centred;
      });
}

Value<Case> fields() {
  const Value<VectorProfile> field = vector_profile().named("field");
  Keys<Case> keys{
      key("E", field, "", &Case::fields, &FieldSetup::e),
      key("B", field, "", &Case::fields, &FieldSetup::b),
      key("A", field, "Its discrete curl is added to B.", &Case::fields, &FieldSetup::a),
      key("from_charge", boolean(), "Add to E the gradient field that the density profiles ask for.",
          &Case::fields, &FieldSetup::from_charge),
  };
  std::ranges::move(outside_field_keys(), std::back_inserter(keys));
  return section(keys);
}

Value<std::filesystem::path> file() {
  const auto read = [](const Input& input, std::filesystem::path& path) {
    const std::string name = input.text();
    if (name.empty() || name.find('\0') != std::string::npos) input.expected("the path of a file");
    path = name;
  };
  const auto write = [](const std::filesystem::path& path) {
    return path.empty() ? Json() : Json(path.string());
  };
  return {read, write, {{"type", "string"}, {"minLength", 1}}};
}

Value<Case> initial_state() {
  const Key<Case> path = key("file", file(), "", &Case::initial_state).required();
  const Value<Case> parts = section<Case>(
      {
          path,
          key("step", or_auto(step_count()), "Which of the file's steps; auto needs a file with one.",
              &Case::initial_parts, &InitialParts::step),
          key("fields", boolean(), "False leaves E and B to the case.", &Case::initial_parts,
              &InitialParts::fields),
          key("particles", boolean(), "False leaves the particles to the case.", &Case::initial_parts,
              &InitialParts::particles),
      },
      [](const InputObject& given, Case& setup) {
        if (!setup.fields_from_file() && !setup.particles_from_file())
          given.at("fields").fail(
              "fields and particles are both false, so nothing would be taken from the file");
      });
  const auto read = [=](const Input& input, Case& setup) {
    (input.is_object() ? parts : path.value).read(input, setup);
  };
  const auto write = [=](const Case& setup) {
    const InitialParts& taken = setup.initial_parts;
    return (taken.step || !taken.fields || !taken.particles ? parts : path.value).write(setup);
  };
  return {read, write, any_of(path.value.schema, parts.schema)};
}

Value<OutputSetup> output() {
  using O = OutputSetup;
  return section<O>({
      key("history_every", step_count(), "0 for never.", &O::history_every),
      key("fields_every", step_count(), "0 for never.", &O::fields_every),
      key("particles_every", step_count(), "0 for never.", &O::particles_every),
      key("checkpoint_every", step_count(), "0 for never.", &O::checkpoint_every),
      key("checkpoints_kept", count(1), "", &O::checkpoints_kept),
      key("writers", or_auto(count(1)),
          "Ranks that write snapshots and checkpoints; auto is one on each node.", &O::writers),
      key("timeline", boolean(), "Write a trace that Perfetto opens.", &O::timeline),
      key("convergence", boolean(), "Write the residual of every iteration.", &O::convergence),
      key("systems_at", list_of(step_count(1)), "Export the field system of these steps.", &O::systems_at),
      key("field_stride", one_or_each<Int3>(count(1)), "Snapshots keep one point in so many.",
          &O::field_stride),
      key("particle_stride", step_count(1), "Snapshots keep one particle in so many.", &O::particle_stride),
      key("moments", boolean(), "Field snapshots include each species' moments.", &O::moments),
      key("average_steps", count(1), "A field snapshot is the mean of so many steps, ending at its own.",
          &O::average_steps),
      key("extra_meshes", list_of(one_of<ExtraMesh>({"J", "JdotE", "heat_flux"})),
          "Field snapshots include these too.", &O::extra_meshes),
      key("particle_species", list_of(text()), "Snapshots keep only these species' particles.",
          &O::particle_species)
          .written_if([](const O& chosen) { return !chosen.particle_species.empty(); }),
      key("particle_region", box_region(), "Snapshots keep only the particles in it.", &O::particle_region),
      key("particle_energy", value_range(), "The same for a range of kinetic energy per mass.",
          &O::particle_energy),
      key("reference_density", positive(), "n0 in m^-3, for the snapshots' SI factors.",
          &O::reference_density),
  });
}

Value<Guards> guards() {
  const Value<double> limit{[](const Input& input, double& value) {
                              value = input.is_word("off") ? unbounded : input.positive_number();
                            },
                            [](const double& value) { return std::isinf(value) ? Json("off") : Json(value); },
                            positive().schema};
  return section<Guards>({
      key("energy_drift", or_auto(limit), "The largest relative change of energy, or \"off\".",
          &Guards::energy_drift),
  });
}

/// All 64 bits count, so digits never pass through a double.
std::uint64_t parse_seed(const Input& input) {
  if (input.json().is_number_unsigned()) return input.json().get<std::uint64_t>();
  if (input.is_text()) {
    const std::string digits = input.text();
    std::uint64_t seed = 0;
    const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), seed);
    if (error == std::errc{} && end == digits.data() + digits.size()) return seed;
  }
  return input.integer(0, std::numeric_limits<std::int64_t>::max());
}

Value<std::uint64_t> seed() {
  return Value<std::uint64_t>{[](const Input& input, std::uint64_t& value) { value = parse_seed(input); },
                              [](const std::uint64_t& value) { return Json(value); }, count(0).schema}
      .stating({{"maximum", std::numeric_limits<std::uint64_t>::max()}});
}

/// A key that is no part of a Case.
Key<Case> remark(std::string_view name, const Json& schema, std::string_view help,
                 void (*check)(const Input&)) {
  const auto read = [check](const Input& input, Case& /*setup*/) { check(input); };
  return key(name, Value<Case>{read, [](const Case& /*setup*/) { return Json(); }, schema}, help).resumable();
}

void check_id_range(const Case& setup) {
  double ids = 0;
  for (const SpeciesSetup& species : setup.species) {
    ids += cell_count(setup.problem.grid) * species.particles_per_cell;
  }
  if (ids > largest_count) {
    throw BadInput(
        fmt::format("species: grid.cells and particles_per_cell give {:.3g} particles, more than "
                    "64-bit ids can number",
                    ids));
  }
}

void check_particle_output(const Input& output, const Problem& problem, const BoxRegion& region) {
  for (const auto& [name, value] : output.members()) {
    if (name == "particle_species") parse_choices(value, species_names(problem));
    if (name == "particle_region") check_overlap(value, region, problem.grid);
  }
}

void check_whole(const InputObject& given, Case& setup) {
  check_id_range(setup);
  if (const auto output = given.find("output"))
    check_particle_output(*output, setup.problem, setup.output.particle_region);
  const Problem& problem = setup.problem;
  const auto is_electron = [&](const Species& species) { return problem.is_electron(species); };
  if (problem.scheme.displaces() && std::ranges::none_of(problem.species, is_electron))
    throw BadInput(
        "scheme.gauss: \"displace\" moves electrons, but no species has a negative charge_to_mass");
}

Value<Case> whole_case(const std::vector<DiagnosticEntry>& entries) {
  Keys<Case> keys{
      remark("$schema", text().schema, "For editors; the program ignores it.",
             [](const Input& input) { input.text(); }),
      key("name", text(), "Free text.", &Case::name).resumable(),
      // A resume compares those constants that the formulas of the other keys use.
      key("constants", constants(), "Named numbers for formulas; they may use one another.", &Case::constants)
          .resumable(),
      key("units", one_of<Units>({"ion", "electron"}), "Whose mass is 1; it sets only labels and SI factors.",
          &Case::units)
          .resumable(),
      key("grid", grid(), "", &Case::problem, &Problem::grid).required(),
      key("time", time_steps(), "").required(),
      key("shape", one_of<Shape>(as_names(shape_names)), "", &Case::problem, &Problem::shape),
      key("smoothing", smoothing(), "", &Case::problem, &Problem::smoothing),
      key("scheme", scheme(), "A flowing plasma needs both of its keys.", &Case::problem, &Problem::scheme),
      key("fields", fields(), ""),
      key("initial_state", initial_state(), "An openPMD snapshot to start from, relative to this file."),
      key("species", species_list(), ""),
      absorber_key(),
  };
  for (const Key<Case>& choice : choice_keys()) keys.push_back(choice.resumable());
  keys.insert(
      keys.end(),
      {
          key("output", output(), "", &Case::output).resumable(),
          key("diagnostics", diagnostics_list(entries), "See diagnostics.md.").resumable(),
          key("guards", guards(), "", &Case::guards).resumable(),
          key("seed", seed(), "", &Case::seed),
          key(fixed_constants, list_of(text()),
              "Written by a run: the constants that its numbers no longer follow.", &Case::fixed_constants)
              .written_if([](const Case& setup) { return !setup.fixed_constants.empty(); })
              .resumable(),
          remark(chosen_by_auto, {{"type", "object"}},
                 "Written by a run: the values that auto chose, by path.",
                 [](const Input& input) { input.members(); }),
      });
  return section<Case>(keys, check_whole);
}

/// Only the schema depends on a registry's entries, so reading and writing share one description.
const Value<Case>& description() {
  static const Value<Case> whole = whole_case({});
  return whole;
}

/// Moves every `$defs` within `rule` to `all`.
void hoist_definitions(Json& rule, Json& all) {
  if (!rule.is_structured()) return;
  for (Json& part : rule) hoist_definitions(part, all);
  if (!rule.contains("$defs")) return;
  all.update(rule["$defs"]);
  rule.erase("$defs");
}

}  // namespace

Case parse_case(const Json& document, const std::filesystem::path& folder,
                const std::vector<DiagnosticEntry>& diagnostics) {
  Case setup;
  description().read(Input(document, {}, &setup.constants), setup);
  // These two need more than the document.
  if (!setup.initial_state.empty())
    setup.initial_state = std::filesystem::absolute(folder / setup.initial_state);
  if (const auto list = document.find("diagnostics"); list != document.end()) {
    setup.diagnostics =
        parse_diagnostics(Input(*list, list.key(), &setup.constants), setup.problem, diagnostics);
  }
  setup.automatic = automatic_paths(document);
  setup.fixed_constants = constants_to_fix(document);
  return setup;
}

Case read_case(const std::filesystem::path& file, const std::vector<std::string>& overrides,
               const std::vector<DiagnosticEntry>& diagnostics) {
  Json document = read_case_document(file);
  CaseChanges changes;
  for (const std::string& assignment : overrides) {
    const Override change = split_override(assignment);
    changes.emplace_back(change.path, override_value(change));
  }
  refuse_unused_constants(document, changes);
  change_case(document, changes);
  try {
    return parse_case(document, file.parent_path(), diagnostics);
  } catch (const BadInput& error) {
    throw BadInput(fmt::format("{}: {}", file.string(), error.what()));
  }
}

Json resolved_json(const Case& setup) {
  Json json = description().write(setup);
  note_automatic(json, setup.automatic);
  return json;
}

Json case_schema(const std::vector<DiagnosticEntry>& diagnostics) {
  Json schema{
      {"$schema", "https://json-schema.org/draft/2020-12/schema"},
      {"title", "semipic case"},
      {"description",
       "Printed by `semipic list --schema`; see case.md. The program also checks formulas and the rules that "
       "join several keys, and it reads names such as \"pec\" in either case. A resumed run may change "
       "only what is marked `resumable`."}};
  schema.update(whole_case(diagnostics).schema);
  Json definitions = Json::object();
  hoist_definitions(schema, definitions);
  schema["$defs"] = definitions;
  return schema;
}

}  // namespace semipic
