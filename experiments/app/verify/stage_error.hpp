// How far a stage that is timed alone is from the reference, on the state that it is timed on.
#pragma once

#include <optional>

#include "lib/step/simulation.hpp"

namespace semipic::verify {

/// Collective. The error that `verify` would give for "deposit", "push" or "sort". A state that is too large
/// for the serial reference is judged by a small box that is cut out of it.
std::optional<double> stage_error(const Simulation& simulation, const std::string& stage);

}  // namespace semipic::verify
