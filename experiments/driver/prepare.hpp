// Everything that can be known, or refused, about a run before it allocates: shared by run, check and matrix.
#pragma once

#include "lib/setup/case.hpp"
#include "lib/setup/survey.hpp"
#include "lib/strategy/resolve.hpp"

namespace semipic {

struct Prepared {
  Case setup;  ///< with the plan's choice
  Survey survey;
  Plan plan;
  Int3 decomposition;
};

/// Touches neither MPI nor a GPU. Throws BadInput or Unsupported.
Prepared prepare(Case setup, const Registry& registry, const Machine& machine, int ranks,
                 Quantities quantities = Quantities::all);

}  // namespace semipic
