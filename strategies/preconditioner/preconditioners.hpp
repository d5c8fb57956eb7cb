// The preconditioners' registry entries.
#pragma once

#include "lib/registry/registry.hpp"

namespace semipic {

PreconditionerEntry no_preconditioner_entry();
PreconditionerEntry chebyshev_entry();

/// Whether Chebyshev is faster than no preconditioner.
bool chebyshev_pays(const Problem& problem, Backend backend);

}  // namespace semipic
