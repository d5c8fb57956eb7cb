#include "lib/run/snapshots.hpp"

#include <algorithm>

#include "lib/diagnostics/species_moments.hpp"
#include "lib/maxwell/vectors.hpp"
#include "lib/run/build_info.hpp"

namespace semipic {
namespace {

Vector all_values(const Field& field) {
  return {field.bytes().data(), field.scalar(), field.layout().size() * field.planes()};
}

/// Of E, B, and each species' moments, if the snapshots need those.
std::vector<int> planes_by_mesh(const Problem& problem, const SnapshotContents& contents) {
  std::vector<int> planes{3, 3};
  if (contents.needs_moments())
    planes.resize(2 + problem.species.size(), moment_plane::count_for(problem, contents.needs_all_moments()));
  return planes;
}

/// Adds this step to the sums of each snapshot whose steps include it. A resumed run may have changed the
/// output's keys; it then drops the sums that no longer fit, and its next snapshot may be of fewer steps.
void add_to_sums(const OutputSetup& output, const Context& context, State& state,
                 const std::vector<int>& planes, const SpeciesMoments& moments) {
  std::map<std::int64_t, MeshSums> earlier = std::exchange(state.watch.sums, {});
  const std::int64_t every = output.fields_every, step = state.step;
  for (std::int64_t due = (step + every - 1) / every * every; due < step + output.average_steps;
       due += every) {
    MeshSums& sums = state.watch.sums[due] = std::move(earlier[due]);
    if (std::ranges::equal(sums.meshes, planes, {}, &Field::planes) &&
        due - step + sums.steps < output.average_steps)
      continue;
    sums = {};
    for (const int count : planes)
      sums.meshes.emplace_back(context.exec(), context.layout(),
                               sums.meshes.size() == 1 ? Location::cell : Location::node, Scalar::f64, count);
  }
  const auto add = [&](std::size_t mesh, const Field& field) {
    for (auto& [due, sums] : state.watch.sums)
      combine(context, 1, all_values(field), 1, all_values(sums.meshes[mesh]));
  };
  add(0, state.fields.e);
  add(1, state.fields.b);
  for (int mesh = 2; mesh < std::ssize(planes); ++mesh) add(mesh, moments(mesh - 2));
  for (auto& [due, sums] : state.watch.sums) ++sums.steps;
}

}  // namespace

SnapshotContents snapshot_contents(const OutputSetup& output, std::int64_t step) {
  const auto has = [&](ExtraMesh mesh) { return std::ranges::count(output.extra_meshes, mesh) > 0; };
  return {.fields = is_due(step, output.fields_every),
          .species_moments = output.moments,
          .particles = is_due(step, output.particles_every),
          .field_stride = output.field_stride,
          .particle_stride = static_cast<std::uint64_t>(output.particle_stride),
          .reference_density = output.reference_density,
          .software_version = version(),
          .total_current = has(ExtraMesh::total_current),
          .j_dot_e = has(ExtraMesh::j_dot_e),
          .heat_flux = has(ExtraMesh::heat_flux),
          .particle_species = output.particle_species,
          .particle_region = output.particle_region,
          .particle_energy = output.particle_energy};
}

void detail::serve_snapshots(const Path& folder, const Case& setup, Engine& engine, std::int64_t step,
                             Writers& writers) {
  const OutputSetup& output = setup.output;
  const std::int64_t every = output.fields_every;
  const bool sums_this_step =
      every > 0 && output.average_steps > 1 && (every - step % every) % every < output.average_steps;
  if (!sums_this_step) engine.watch().sums.clear();
  if (!sums_this_step && !is_due(step, every) && !is_due(step, output.particles_every)) return;

  const Context& context = engine.context();
  State& state = engine.state();
  SnapshotContents contents = snapshot_contents(output, step);
  contents.unit_mass = unit_mass_of(setup.units);
  SpeciesMoments moments = [&](int species) {
    return (contents.needs_all_moments() ? all_species_moments : species_moments)(context, state, species);
  };
  if (sums_this_step) add_to_sums(output, context, state, planes_by_mesh(setup.problem, contents), moments);
  MeshSums means;
  if (sums_this_step && contents.fields) {
    means = std::move(state.watch.sums.extract(step).mapped());
    for (const Field& mesh : means.meshes)
      combine(context, 1.0 / means.steps, all_values(mesh), 0, all_values(mesh));
    contents.averaged_steps = means.steps;
    contents.mean_e = means.meshes.data();
    contents.mean_b = &means.meshes[1];
    moments = [&](int species) { return std::move(means.meshes[2 + species]); };
  }
  if (contents.fields || contents.particles)
    write_snapshot(snapshot_series(folder), contents, context, state, moments, writers);
}

double detail::summed_planes(const Case& setup) {
  const OutputSetup& output = setup.output;
  if (output.fields_every == 0 || output.average_steps == 1) return 0;
  double planes = 0;
  for (const int count : planes_by_mesh(setup.problem, snapshot_contents(output, 0))) planes += count;
  return planes * std::ceil(output.average_steps / static_cast<double>(output.fields_every));
}

}  // namespace semipic
