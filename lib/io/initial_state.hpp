// Starts a run from the fields and particles in an openPMD file, semipic's own or another program's.
// Whatever is wrong with the file is BadInput.
#pragma once

#include "lib/comm/context.hpp"
#include "lib/data/state.hpp"
#include "lib/io/files.hpp"

namespace semipic {

struct InitialStateSurvey {
  std::vector<std::uint64_t> particles;     ///< for each of the problem's species
  std::vector<std::string> unused_species;  ///< in the file, but not in the problem
};

/// Checks that the file fits the problem, without reading its arrays.
InitialStateSurvey survey_initial_state(const Path& path, const Problem& problem, double reference_density);

/// Collective. Fills an empty state.
void load_initial_state(const Path& path, double reference_density, const Context& context, State& state);

}  // namespace semipic
