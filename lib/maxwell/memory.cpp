#include "lib/maxwell/memory.hpp"

#include <algorithm>

#include "lib/maxwell/mesh.hpp"

namespace semipic {

std::uint64_t field_solve_bytes(const Problem& problem, const Layout& layout, Precision precision,
                                const SolverChoice& choice) {
  const Mesh mesh = mesh_of(layout, problem.shape);
  const PrecisionRow row = row_of(precision);
  const bool preconditioned = choice.preconditioner != "none";
  const std::uint64_t restart = std::min(choice.restart, choice.max_iterations);
  const std::uint64_t unknowns = 3 * mesh.owned();

  const std::uint64_t mass = packed_mass_of(mesh, row.mass).size() * size_of(row.mass);
  const std::uint64_t plasma = 4 * mesh.owned() * sizeof(float);
  const std::uint64_t vectors = 4 * unknowns * sizeof(double);  // right-hand side, solution, guess, residual
  const std::uint64_t charges = 3 * mesh.stored() * sizeof(double);
  const std::uint64_t scratch =
      9 * mesh.stored() * (sizeof(double) + (preconditioned || row.field == Scalar::f32 ? sizeof(float) : 0));
  const std::uint64_t basis = ((preconditioned ? 2 : 1) * restart + 1) * unknowns * size_of(row.field);
  const std::uint64_t small_problem = 2 * restart * restart * sizeof(double);
  return mass + plasma + vectors + charges + scratch + basis + small_problem;
}

}  // namespace semipic
