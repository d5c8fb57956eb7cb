#include "lib/io/initial_state.hpp"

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
  StoredState(const Path& path, const Problem& problem, double reference_density)
      : file(path, reference_density),
        e(file, "E", file.units().electric(), problem.grid, Location::node),
        b(file, "B", file.units().magnetic(), problem.grid, Location::cell) {
    std::uint64_t next_id = 0;
    for (int index = 0; index < static_cast<int>(problem.species.size()); ++index) {
      next_id += species.emplace_back(file, problem, index, e.origin(), next_id).size();
    }
  }

  OpenPmdReader file;
  StoredMesh e, b;
  std::vector<StoredSpecies> species;
};

void load_field(const StoredMesh& mesh, Field& field) {
  field.upload(as_input([&] { return mesh.read(field.layout().first, field.owned()); }));
}

}  // namespace

InitialStateSurvey survey_initial_state(const Path& path, const Problem& problem, double reference_density) {
  return as_input([&] {
    const StoredState stored(path, problem, reference_density);
    InitialStateSurvey survey{{}, stored.file.species_names()};
    for (const StoredSpecies& species : stored.species) survey.particles.push_back(species.size());
    for (const Species& species : problem.species) std::erase(survey.unused_species, species.name);
    return survey;
  });
}

void load_initial_state(const Path& path, double reference_density, const Context& context, State& state) {
  const StoredState stored =
      as_input([&] { return StoredState(path, context.problem(), reference_density); });
  load_field(stored.e, state.fields.e);
  load_field(stored.b, state.fields.b);
  for (const StoredSpecies& species : stored.species) {
    const auto read = [&](std::uint64_t first, std::uint64_t count) {
      return as_input([&] { return species.read(first, count); });
    };
    distribute_particles(context, species.size(), read, state.particles);
  }
}

}  // namespace semipic
