// From a JSON document to a Case: the top level and its smaller sections.
#include <fmt/format.h>

#include <charconv>
#include <cmath>
#include <limits>
#include <nlohmann/json.hpp>

#include "lib/case/automatic.hpp"
#include "lib/case/case_changes.hpp"
#include "lib/case/case_sections.hpp"
#include "lib/case/overrides.hpp"
#include "lib/core/error.hpp"

namespace semipic {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();
/// Cell numbers and particle ids are 64-bit integers.
constexpr double largest_count = 0x1p62;

std::array<Boundary, 2> parse_boundary(const Input& input) {
  const std::vector<Input> ends = input.is_list() ? input.list(2) : std::vector<Input>(2, input);
  const auto low = parse_enum<Boundary>(ends[0], boundary_names);
  const auto high = parse_enum<Boundary>(ends[1], boundary_names);
  if ((low == Boundary::periodic) != (high == Boundary::periodic)) {
    input.fail("an axis is periodic at both ends or at neither");
  }
  return {low, high};
}

double cell_count(const Grid& grid) { return 1.0 * grid.cells.x * grid.cells.y * grid.cells.z; }

Grid parse_grid(const Input& input) {
  constexpr int most_cells_on_axis = 1'000'000'000;
  const InputObject keys = input.object({"cells", "length", "boundaries"});
  Grid grid;
  grid.cells = keys.at("cells").counts(1, most_cells_on_axis);
  if (cell_count(grid) > largest_count) keys.at("cells").fail("more cells than a 64-bit integer can number");
  const std::vector<Input> lengths = keys.at("length").list(3);
  for (int axis = 0; axis < 3; ++axis) grid.length[axis] = lengths[axis].positive_number();
  if (!std::isnormal(grid.cell_volume())) {
    keys.at("length").fail(
        fmt::format("gives a cell volume of {}, which is out of range", grid.cell_volume()));
  }
  if (const auto boundaries = keys.find("boundaries")) {
    const InputObject axes = boundaries->object(as_names(axis_names));
    for (int axis = 0; axis < 3; ++axis) {
      if (const auto ends = axes.find(axis_names[axis])) grid.boundaries[axis] = parse_boundary(*ends);
    }
  }
  return grid;
}

void parse_time(const Input& input, Case& setup) {
  const InputObject keys = input.object({"dt", "steps", "theta", "wall_limit_seconds"});
  setup.problem.dt = keys.at("dt").positive_number();
  setup.steps = keys.at("steps").integer(0, most_steps);
  if (const auto theta = keys.find("theta")) setup.problem.theta = theta->number(0.5, 1);
  if (const auto limit = keys.find("wall_limit_seconds"))
    setup.wall_limit_seconds = limit->number(0, infinity);
}

Smoothing parse_smoothing(const Input& input) {
  constexpr int most_passes = 1000;
  const InputObject keys = input.object({"stencil", "passes", "alpha"});
  Smoothing smoothing;
  if (const auto stencil = keys.find("stencil")) {
    if (stencil->number() != 7 && stencil->number() != 27) stencil->expected("7 or 27");
    smoothing.stencil = stencil->count(7);
  }
  if (const auto passes = keys.find("passes")) smoothing.passes = passes->count(0, most_passes);
  if (const auto alpha = keys.find("alpha")) smoothing.alpha = alpha->number(0, 1);
  if (smoothing.stencil == 27 && smoothing.alpha != Smoothing{}.alpha) {
    keys.refuse({"alpha"}, "the 27-point stencil always has a centre weight of 0.5 along each axis");
  }
  return smoothing;
}

void parse_fields(const Input& input, Case& setup) {
  const InputObject keys = input.object({"E", "B", "A", "B_external"});
  if (const auto e = keys.find("E")) setup.fields.e = parse_vector_profile(*e);
  if (const auto b = keys.find("B")) setup.fields.b = parse_vector_profile(*b);
  if (const auto a = keys.find("A")) setup.fields.a = parse_vector_profile(*a);
  if (const auto external = keys.find("B_external")) setup.problem.b_external = external->vector();
}

OutputSetup parse_output(const Input& input) {
  const InputObject keys = input.object({"history_every", "fields_every", "particles_every",
                                         "checkpoint_every", "checkpoints_kept", "timeline", "field_stride",
                                         "particle_stride", "moments", "reference_density"});
  OutputSetup output;
  if (const auto every = keys.find("history_every")) output.history_every = every->integer(0, most_steps);
  if (const auto every = keys.find("fields_every")) output.fields_every = every->integer(0, most_steps);
  if (const auto every = keys.find("particles_every")) output.particles_every = every->integer(0, most_steps);
  if (const auto every = keys.find("checkpoint_every"))
    output.checkpoint_every = every->integer(0, most_steps);
  if (const auto kept = keys.find("checkpoints_kept")) output.checkpoints_kept = kept->count(1);
  if (const auto timeline = keys.find("timeline")) output.timeline = timeline->boolean();
  if (const auto stride = keys.find("field_stride")) {
    output.field_stride = stride->is_list() ? stride->counts(1) : stride->count(1) * Int3{1, 1, 1};
  }
  if (const auto stride = keys.find("particle_stride"))
    output.particle_stride = stride->integer(1, most_steps);
  if (const auto moments = keys.find("moments")) output.moments = moments->boolean();
  if (const auto density = keys.find("reference_density"))
    output.reference_density = density->positive_number();
  return output;
}

Guards parse_guards(const Input& input) {
  Guards guards;
  if (const auto drift = input.object({"energy_drift"}).find("energy_drift");
      drift && !drift->is_word("auto")) {
    guards.energy_drift = drift->is_word("off") ? infinity : drift->positive_number();
  }
  return guards;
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

std::filesystem::path parse_path(const Input& input, const std::filesystem::path& folder) {
  const std::string name = input.text();
  if (name.empty() || name.find('\0') != std::string::npos) input.expected("the path of a file");
  return std::filesystem::absolute(folder / name);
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

}  // namespace

Case parse_case(const Json& document, const std::filesystem::path& folder) {
  Case setup;
  const InputObject root =
      Input(document, {}, &setup.constants)
          .object({"name", "constants", "grid", "time", "shape", "smoothing", "fields", "species",
                   "initial_state", "strategy", "solver", "parallel", "output", "diagnostics", "guards",
                   "seed", chosen_by_auto, "$schema"});
  if (const auto schema = root.find("$schema")) schema->text();  // for editors
  if (const auto name = root.find("name")) setup.name = name->text();
  if (const auto constants = root.find("constants")) setup.constants = parse_constants(*constants);
  setup.problem.grid = parse_grid(root.at("grid"));
  parse_time(root.at("time"), setup);
  if (const auto shape = root.find("shape")) setup.problem.shape = parse_enum<Shape>(*shape, shape_names);
  if (const auto smoothing = root.find("smoothing")) setup.problem.smoothing = parse_smoothing(*smoothing);
  if (const auto fields = root.find("fields")) parse_fields(*fields, setup);
  if (const auto state = root.find("initial_state")) setup.initial_state = parse_path(*state, folder);
  if (const auto species = root.find("species")) parse_species(*species, setup);
  check_id_range(setup);
  setup.choice = parse_choice(root);
  setup.automatic = automatic_paths(document);
  if (const auto output = root.find("output")) setup.output = parse_output(*output);
  if (const auto list = root.find("diagnostics")) setup.diagnostics = parse_diagnostics(*list, setup.problem);
  if (const auto guards = root.find("guards")) setup.guards = parse_guards(*guards);
  if (const auto seed = root.find("seed")) setup.seed = parse_seed(*seed);
  return setup;
}

Case read_case(const std::filesystem::path& file, const std::vector<std::string>& overrides) {
  Json document = read_case_document(file);
  CaseChanges changes;
  for (const std::string& assignment : overrides) {
    const Override change = split_override(assignment);
    changes.emplace_back(change.path, override_value(change));
  }
  change_case(document, changes);
  try {
    return parse_case(document, file.parent_path());
  } catch (const BadInput& error) {
    throw BadInput(fmt::format("{}: {}", file.string(), error.what()));
  }
}

}  // namespace semipic
