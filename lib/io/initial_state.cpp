#include "lib/io/initial_state.hpp"

#include "lib/comm/typed_messages.hpp"
#include "lib/core/error.hpp"
#include "lib/io/particle_pieces.hpp"
#include "lib/io/stored_mesh.hpp"
#include "lib/io/stored_species.hpp"

namespace semipic {
namespace {

/// A file that cannot be read is the user's input here, not a failure of the run.
template <class Read>
auto as_input(const Read& read) {
  try {
    return read();
  } catch (const Failure& error) {
    throw BadInput(std::string("initial_state: ") + error.what());
  }
}

struct StoredState {
  StoredState(const InitialSource& source, const Problem& problem)
      : file(source.path, source.reference_density, source.step, source.unit_mass) {
    if (source.fields) {
      meshes.emplace_back(file, "E", file.units().electric(), problem.grid, Location::node);
      meshes.emplace_back(file, "B", file.units().magnetic(), problem.grid, Location::cell);
    }
    std::uint64_t next_id = 0;
    for (int index = 0; source.particles && index < std::ssize(problem.species); ++index) {
      next_id += species.emplace_back(file, problem, index, box_origin(file), next_id).size();
    }
  }

  std::vector<std::string> doubts(const Communicator& communicator) const {
    std::vector<std::string> all;
    for (const StoredSpecies& one : species) {
      for (const std::string& doubt : one.doubts()) all.push_back(first_text(communicator, doubt));
    }
    std::erase(all, "");
    return all;
  }

  OpenPmdReader file;
  std::vector<StoredMesh> meshes;  ///< E and B
  std::vector<StoredSpecies> species;
};

void load_field(const StoredMesh& mesh, Field& field) {
  field.upload(as_input([&] { return mesh.read(field.layout().first, field.owned()); }));
}

}  // namespace

InitialStateSurvey survey_initial_state(const InitialSource& source, const Problem& problem) {
  return as_input([&] {
    const StoredState stored(source, problem);
    InitialStateSurvey survey{{}, stored.file.species_names(), {}};
    for (const StoredMesh& mesh : stored.meshes)
      std::ranges::copy(mesh.warnings(), std::back_inserter(survey.warnings));
    for (const StoredSpecies& species : stored.species) {
      survey.particles.push_back(species.size());
      std::ranges::copy(species.warnings(), std::back_inserter(survey.warnings));
    }
    for (const Species& species : problem.species) std::erase(survey.unused_species, species.name);
    return survey;
  });
}

InitialStateSurvey survey_initial_state(const Path& path, const Problem& problem, double reference_density) {
  return survey_initial_state({path, reference_density}, problem);
}

std::vector<std::string> load_initial_state(const InitialSource& source, const Context& context,
                                            State& state) {
  const StoredState stored = as_input([&] { return StoredState(source, context.problem()); });
  if (source.fields) {
    load_field(stored.meshes[0], state.fields.e);
    load_field(stored.meshes[1], state.fields.b);
  }
  for (const StoredSpecies& species : stored.species) {
    const auto read = [&](std::uint64_t first, std::uint64_t count) {
      return as_input([&] { return species.read(first, count); });
    };
    distribute_particles(context, species.size(), read, state.particles);
  }
  return stored.doubts(context.communicator());
}

void load_initial_state(const Path& path, double reference_density, const Context& context, State& state) {
  load_initial_state({path, reference_density}, context, state);
}

std::vector<std::string> try_initial_state(const InitialSource& source, const Problem& problem) {
  return as_input([&] {
    const StoredState stored(source, problem);
    for (std::size_t index = 0; index < stored.meshes.size(); ++index) {
      const Int3 points = problem.grid.points(index == 0 ? Location::node : Location::cell);
      const auto planes =
          static_cast<int>(std::max<std::int64_t>(1, particles_per_piece / points.y / points.z));
      for (int x = 0; x < points.x; x += planes)
        stored.meshes[index].read({x, 0, 0}, {std::min(planes, points.x - x), points.y, points.z});
    }
    for (const StoredSpecies& species : stored.species) {
      for (std::uint64_t first = 0; first < species.size(); first += particles_per_piece)
        species.read(first, std::min(particles_per_piece, species.size() - first));
    }
    return stored.doubts({});
  });
}

}  // namespace semipic
