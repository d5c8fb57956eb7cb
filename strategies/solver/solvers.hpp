// The field solvers' registry entries.
#pragma once

#include "lib/registry/registry.hpp"

namespace semipic {

SolverEntry gmres_entry();
SolverEntry bicgstab_entry();
SolverEntry petsc_entry();

}  // namespace semipic
