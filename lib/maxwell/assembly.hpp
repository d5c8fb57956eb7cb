// The field operator as a sparse matrix, for the preconditioners of solver libraries.
#pragma once

#include "lib/maxwell/mesh.hpp"
#include "lib/maxwell/solver.hpp"

namespace semipic {

/// I + h^2 C'C + 4 pi h M, on the host. The smoothing, which would fill the matrix, is left out. Collective.
SparseRows assemble_operator(const Context& context, const Mesh& mesh, const PackedMass& mass);

}  // namespace semipic
