#include "reference/maxwell.hpp"

#include <numbers>

#include "reference/operators.hpp"

namespace semipic::reference {

using std::numbers::pi;

HostField apply_operator(const Problem& problem, const MassMatrix& mass, const HostField& e) {
  const double h = problem.theta * problem.dt;
  HostField result = e;
  add_scaled(result, h * h, adjoint_curl(problem.grid, curl(problem.grid, e)));
  add_scaled(result, 4 * pi * h, smoothed(problem, mass.apply(smoothed(problem, e))));
  return result;
}

HostField right_hand_side(const Problem& problem, const HostState& state, const HostField& current) {
  const double h = problem.theta * problem.dt;
  HostField result = state.e;
  add_scaled(result, h, adjoint_curl(problem.grid, state.b));
  add_scaled(result, -4 * pi * h, smoothed(problem, current));
  return result;
}

Solution solve_field(const Problem& problem, const HostState& state, const Moments& moments,
                     const SolverChoice& choice) {
  return gmres([&](const HostField& e) { return apply_operator(problem, moments.mass, e); },
               right_hand_side(problem, state, moments.current), choice);
}

}  // namespace semipic::reference
