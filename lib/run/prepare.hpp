// Everything that can be known, or refused, about a run before it allocates: shared by run, check and matrix.
#pragma once

#include <array>
#include <string_view>

#include "lib/case/case.hpp"
#include "lib/io/initial_state.hpp"
#include "lib/load/survey.hpp"
#include "lib/registry/resolve.hpp"

namespace semipic {

struct Prepared {
  Case setup;  ///< with the plan's choice
  Survey survey;
  Plan plan;
  Int3 decomposition;
};

/// Touches neither MPI nor a GPU. Throws BadInput or Unsupported. A resumed run does not need its
/// `initial_state` any more.
Prepared prepare(Case setup, const Registry& registry, const Machine& machine, int ranks,
                 Quantities quantities = Quantities::all, bool resuming = false);

/// In kilograms.
inline double unit_mass_of(Units units) {
  return units == Units::electron ? SiUnits::electron_mass : SiUnits::mass;
}

/// What a case with an `initial_state` takes from it.
InitialSource initial_source(const Case& setup);
/// `survey_case`, with the particles and the warnings of the case's `initial_state`.
Survey survey_with_file(const Case& setup);
/// Collective. Fills an empty state from the case's profiles and its `initial_state`, and returns the file's
/// warnings.
std::vector<std::string> load_case(const Case& setup, const Context& context, State& state);

/// What `--measure` takes: the whole run, or a stage to time alone.
inline constexpr std::array<std::string_view, 5> measure_names{"run", "deposit", "sort", "push", "solve"};

/// `name` is one of `quantities_names`. Throws BadInput if it does not go with `measure`.
Quantities quantities_of(const std::string& measure, const std::string& name);
/// Throws BadInput or Unsupported if this stage of the run cannot be timed alone.
void check_measurable(const Prepared& run, const std::string& stage);

}  // namespace semipic
