// Starts a run from the fields and particles in an openPMD file, semipic's own or another program's.
// Whatever is wrong with the file is BadInput.
#pragma once

#include <optional>

#include "lib/comm/context.hpp"
#include "lib/data/state.hpp"
#include "lib/io/files.hpp"
#include "lib/io/si_units.hpp"

namespace semipic {

struct InitialSource {
  Path path;
  double reference_density = 1e6;    ///< for a file that names none
  std::optional<std::int64_t> step;  ///< empty is the file's only one
  bool fields = true;
  bool particles = true;
  double unit_mass = SiUnits::mass;  ///< as `reference_density`
};

struct InitialStateSurvey {
  std::vector<std::uint64_t> particles;     ///< for each of the problem's species
  std::vector<std::string> unused_species;  ///< in the file, but not in the problem
  std::vector<std::string> warnings;
};

/// Checks that the file fits the problem, without reading its arrays.
InitialStateSurvey survey_initial_state(const InitialSource& source, const Problem& problem);
InitialStateSurvey survey_initial_state(const Path& path, const Problem& problem, double reference_density);

/// Collective. Fills the empty parts of a state, and returns the warnings that only the arrays can give.
std::vector<std::string> load_initial_state(const InitialSource& source, const Context& context,
                                            State& state);
void load_initial_state(const Path& path, double reference_density, const Context& context, State& state);

/// Reads the arrays and keeps nothing, to give the same verdict as loading would.
std::vector<std::string> try_initial_state(const InitialSource& source, const Problem& problem);

}  // namespace semipic
