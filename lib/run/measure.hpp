// Times one stage of the step alone, as the papers' benchmarks do.
#pragma once

#include <functional>

#include "lib/run/record.hpp"
#include "lib/step/simulation.hpp"

namespace semipic {

struct MeasureOptions {
  bool frozen = false;  ///< every solve is of the first system
  /// Is given each timed solve and the step that it leads to, but a frozen one only once.
  std::function<void(std::int64_t, const SolveReport&)> on_solve;
  /// Collective. Is asked before each timed repeat, and ends them by returning true.
  std::function<bool()> should_stop;
};

/// Collective. Repeats `summary.measure` (deposit, sort, push or solve) of a started simulation after a
/// warm-up, and fills in the summary with the slowest rank's times.
void measure_stage(Simulation& simulation, std::int64_t repeats, Summary& summary,
                   const MeasureOptions& options = {});

}  // namespace semipic
