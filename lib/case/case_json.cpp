// From a Case back to JSON, with nothing left to a default.
#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "lib/case/automatic.hpp"
#include "lib/case/case_sections.hpp"

namespace semipic {
namespace {

template <class T>
Json json_of(const Vec3<T>& v) {
  return Json::array({v.x, v.y, v.z});
}

Json json_of(const Formula& formula) { return formula.uniform() ? Json(formula.value) : Json(formula.text); }

Json json_of(const std::array<Formula, 3>& formulas) {
  return Json::array({json_of(formulas[0]), json_of(formulas[1]), json_of(formulas[2])});
}

Json json_of(const VectorProfile& profile, double ampere_share = 0) {
  if (profile.modes.empty() && ampere_share == 0) return json_of(profile.formulas);
  Json json{{"profile", json_of(profile.formulas)}, {"modes", Json::array()}};
  for (const FourierMode& mode : profile.modes) {
    json["modes"].push_back(Json{{"n", json_of(mode.n)},
                                 {"cos", json_of(mode.cosine)},
                                 {"sin", json_of(mode.sine)},
                                 {"phase", mode.phase}});
  }
  if (ampere_share != 0) json["ampere_share"] = ampere_share;
  return json;
}

Json json_of(const Grid& grid) {
  Json boundaries;
  for (int axis = 0; axis < 3; ++axis) {
    const Json low = name_of(grid.boundaries[axis][0]);
    const Json high = name_of(grid.boundaries[axis][1]);
    boundaries[std::string(axis_names[axis])] = low == high ? low : Json::array({low, high});
  }
  return {{"cells", json_of(grid.cells)}, {"length", json_of(grid.length)}, {"boundaries", boundaries}};
}

Json json_of(const Smoothing& smoothing) {
  Json json{{"stencil", smoothing.stencil}, {"passes", smoothing.passes}};
  if (smoothing.stencil == 7) json["alpha"] = smoothing.alpha;
  return json;
}

Json json_of(const std::vector<ListedParticle>& particles) {
  Json json = Json::array();
  for (const auto& [x, v, charge] : particles)
    json.push_back(Json::array({x.x, x.y, x.z, v.x, v.y, v.z, charge}));
  return json;
}

Json species_json(const Case& setup, std::size_t index) {
  const Species& identity = setup.problem.species[index];
  const SpeciesSetup& species = setup.species[index];
  Json json{{"name", identity.name}, {"charge_to_mass", identity.charge_to_mass}};
  if (species.listed) {
    json["particles"] = json_of(*species.listed);
    return json;
  }
  json["particles_per_cell"] = species.particles_per_cell;
  json["density"] = json_of(species.density);
  json["drift"] = json_of(species.drift, species.ampere_share);
  json["thermal_speed"] = json_of(species.thermal_speed);
  json["loading"] = loading_names[static_cast<int>(species.loading)];
  if (species.positions_from) json["positions_from"] = setup.problem.species[*species.positions_from].name;
  return json;
}

Json json_of(const StrategyChoice& choice) {
  return {{"backend", choice.backend},
          {"sort", choice.sort},
          {"deposit", choice.deposit},
          {"precision", choice.precision},
          {"solver", choice.solver}};
}

Json json_of(const SolverChoice& choice) {
  return {{"tolerance", choice.tolerance ? Json(*choice.tolerance) : Json("auto")},
          {"restart", choice.restart},
          {"max_iterations", choice.max_iterations},
          {"preconditioner", choice.preconditioner},
          {"petsc_options", choice.petsc_options}};
}

Json json_of(const ParallelChoice& choice) {
  return {{"ranks", choice.ranks ? json_of(*choice.ranks) : Json("auto")},
          {"transport", choice.transport},
          {"halo_transport", choice.halo_transport},
          {"particle_transport", choice.particle_transport},
          {"reduction_transport", choice.reduction_transport},
          {"overlap", choice.overlap},
          {"self_exchange", choice.self_exchange}};
}

Json json_of(const OutputSetup& output) {
  return {{"history_every", output.history_every},
          {"fields_every", output.fields_every},
          {"particles_every", output.particles_every},
          {"checkpoint_every", output.checkpoint_every},
          {"checkpoints_kept", output.checkpoints_kept},
          {"timeline", output.timeline},
          {"field_stride", json_of(output.field_stride)},
          {"particle_stride", output.particle_stride},
          {"moments", output.moments},
          {"reference_density", output.reference_density}};
}

Json json_of(const Guards& guards) {
  const std::optional<double>& drift = guards.energy_drift;
  return {{"energy_drift", !drift ? Json("auto") : std::isinf(*drift) ? Json("off") : Json(*drift)}};
}

/// Adds the keys of one type of diagnostic.
struct Describe {
  using Kind = AxisReduction::Kind;

  const Problem& problem;
  Json& json;

  void operator()(FieldEnergyRequest /*request*/) const { json["type"] = "field_energy"; }
  void operator()(BulkRequest request) const { json["type"] = bulk_names[static_cast<int>(request)]; }

  void operator()(const ProjectionRequest& request) const {
    const bool fourier = std::ranges::count(request.axes, Kind::fourier, &AxisReduction::kind) > 0;
    json["type"] = fourier ? "modes" : "average";
    for (const MeshQuantity& quantity : request.quantities) json["quantities"].push_back(quantity.name);
    for (int axis = 0; axis < 3; ++axis) {
      const AxisReduction& reduction = request.axes[axis];
      const std::string name(axis_names[axis]);
      if (reduction.kind == Kind::fourier) json["modes"][name] = reduction.modes;
      if (reduction.kind == Kind::slice) json["at"][name] = reduction.position;
      if (reduction.kind == Kind::mean && !fourier) json["over"].push_back(name);
      if (!fourier) json["stride"].push_back(reduction.stride);
    }
  }

  void operator()(const HistogramRequest& request) const {
    json["type"] = "histogram";
    json["origin"] = {request.origin.x, request.origin.y, request.origin.z};
    for (const int species : request.species) json["species"].push_back(problem.species[species].name);
    for (const HistogramAxis& axis : request.axes) {
      json["axes"].push_back({{"of", coordinate_names[static_cast<int>(axis.coordinate)]},
                              {"bins", axis.bins},
                              {"range", {axis.low, axis.high}}});
    }
  }
};

Json diagnostics_json(const std::vector<DiagnosticRequest>& requests, const Problem& problem) {
  Json list = Json::array();
  for (const DiagnosticRequest& request : requests) {
    Json json{{"name", request.name}};
    std::visit(Describe{problem, json}, request.what);
    json["every"] = request.every;
    if (request.last_step >= 0) json["until"] = request.last_step;
    if (!request.steps.empty()) json["steps"] = request.steps;
    if (request.digits > 0) json["digits"] = request.digits;
    list.push_back(std::move(json));
  }
  return list;
}

}  // namespace

Json resolved_json(const Case& setup) {
  const Problem& problem = setup.problem;
  Json json{{"name", setup.name}, {"constants", Json::object()}};
  for (const auto& [name, value] : setup.constants) json["constants"][name] = value;
  json["grid"] = json_of(problem.grid);
  json["time"] = {{"dt", problem.dt},
                  {"steps", setup.steps},
                  {"theta", problem.theta},
                  {"wall_limit_seconds", setup.wall_limit_seconds}};
  json["shape"] = name_of(problem.shape);
  json["smoothing"] = json_of(problem.smoothing);
  json["fields"] = {{"E", json_of(setup.fields.e)},
                    {"B", json_of(setup.fields.b)},
                    {"A", json_of(setup.fields.a)},
                    {"B_external", json_of(problem.b_external)}};
  json["species"] = Json::array();
  if (!setup.initial_state.empty()) json["initial_state"] = setup.initial_state.string();
  json["strategy"] = json_of(setup.choice.strategy);
  json["solver"] = json_of(setup.choice.solver);
  json["parallel"] = json_of(setup.choice.parallel);
  json["output"] = json_of(setup.output);
  json["diagnostics"] = diagnostics_json(setup.diagnostics, problem);
  json["guards"] = json_of(setup.guards);
  json["seed"] = setup.seed;
  note_automatic(json, setup.automatic);
  // Last, since adding a key may copy the others, and listed particles can be many.
  for (std::size_t index = 0; index < setup.species.size(); ++index) {
    json["species"].push_back(species_json(setup, index));
  }
  return json;
}

}  // namespace semipic
