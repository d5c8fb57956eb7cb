// Times one stage of the step alone, as the papers' benchmarks do.
#pragma once

#include "lib/run/record.hpp"
#include "lib/step/simulation.hpp"

namespace semipic {

/// Collective. Repeats `summary.measure` (deposit, sort, push or solve) of a started simulation after a
/// warm-up, and fills in the summary with the slowest rank's times.
void measure_stage(Simulation& simulation, std::int64_t repeats, Summary& summary);

}  // namespace semipic
