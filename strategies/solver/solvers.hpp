// The field solvers' registry entries.
#pragma once

#include "lib/strategy/registry.hpp"

namespace semipic {

SolverEntry gmres_entry();
SolverEntry petsc_entry();

}  // namespace semipic
