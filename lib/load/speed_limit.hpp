// In a relativistic run, drifts and listed velocities are three-velocities, and must stay below c.
#pragma once

#include <string>

#include "lib/load/survey.hpp"

namespace semipic::detail {

/// Throws BadInput.
[[noreturn]] void refuse_drift(const std::string& species, bool with_velocity = false);
/// Of the listed particles, and of the drifts in a selection of the cells; loading checks the others. Throws
/// BadInput for one that is not below c.
void find_peak_speeds(const Case& setup, Survey& survey);

}  // namespace semipic::detail
