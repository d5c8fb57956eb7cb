// The plasma that a case's open faces let in.
#pragma once

#include "lib/case/case.hpp"

namespace semipic {

/// For Surroundings::inflow; empty if the problem injects nothing. It keeps a copy of the case. Throws
/// BadInput where a species' profile is not finite on a face, or is negative.
std::optional<Inflow> inflow_of(const Case& setup);

}  // namespace semipic
