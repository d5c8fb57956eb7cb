// How stiff and how uneven a case's plasma is, from a coarse sample of its profiles, for choosing a solver.
#pragma once

#include "lib/case/case.hpp"

namespace semipic {

/// For a case that `survey_case` has accepted.
PlasmaSketch sketch_plasma(const Case& setup);

}  // namespace semipic
