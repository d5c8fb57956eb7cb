// Opens the PETSc plug-in on demand, so that the program starts where PETSc is absent.
#pragma once

#include "strategies/solver/petsc_module.hpp"

namespace semipic {

/// It is lib/semipic/semipic_petsc.so in the program's installation, or the file that SEMIPIC_PETSC_MODULE
/// names. Throws Unsupported, with the reason.
const PetscModule& load_petsc();

/// Throws BadInput where PetscModule::make would on one rank, without starting MPI in this process: it may go
/// on to launch others. Once MPI is running this does nothing, and `make` is left to refuse them.
void check_petsc_options(const std::string& options);

}  // namespace semipic
