#include "reference/maxwell.hpp"

#include <numbers>

#include "lib/core/box.hpp"
#include "reference/drive.hpp"
#include "reference/mesh.hpp"
#include "reference/operators.hpp"

namespace semipic::reference {

using std::numbers::pi;

HostField apply_operator(const Problem& problem, const MassMatrix& mass, const HostField& e) {
  const double h = problem.theta * problem.dt;
  HostField result = e;
  add_scaled(result, h * h, adjoint_curl(problem.grid, curl(problem.grid, e)));
  add_scaled(result, 4 * pi * h, smoothed(problem, mass.apply(smoothed(problem, e))));
  if (problem.damps_fields()) add_scaled(result, h, damped(problem, e));
  return result;
}

HostField right_hand_side(const Problem& problem, const HostState& state, const HostField& current,
                          const HostField& source) {
  const double h = problem.theta * problem.dt;
  HostField result = state.e;
  add_scaled(result, h, adjoint_curl(problem.grid, state.b));
  add_scaled(result, -4 * pi * h, smoothed(problem, current));
  if (!source.values.empty()) add_scaled(result, h, source);
  return result;
}

Solution solve_field(const Problem& problem, const HostState& state, const Moments& moments,
                     const SolverChoice& choice, const HostField& source) {
  const HostField b = right_hand_side(problem, state, moments.current, source);
  Solution solution =
      gmres([&](const HostField& e) { return apply_operator(problem, moments.mass, e); }, b, choice);
  if (!choice.exact_energy) return solution;

  // The step changes the energy in proportion to E.(A E - b), which one multiple of E makes zero.
  SolveReport& report = solution.report;
  HostField& e = solution.x;
  const HostField a_e = apply_operator(problem, moments.mass, e);
  double e_b = 0, e_a_e = 0;
  for_each_point(e.extent, [&](Int3 node) {
    for (int c = 0; c < 3; ++c) {
      e_b += node_volume(problem.grid, node) * e(c, node) * b(c, node);
      e_a_e += node_volume(problem.grid, node) * e(c, node) * a_e(c, node);
    }
  });
  if (e_a_e > 0) report.energy_factor = e_b / e_a_e;
  for (double& value : e.values) value *= report.energy_factor;
  return solution;
}

void advance_fields(const Problem& problem, const HostField& e_theta, HostState& state) {
  for (std::size_t i = 0; i < e_theta.values.size(); ++i) {
    state.e.values[i] = (e_theta.values[i] - (1 - problem.theta) * state.e.values[i]) / problem.theta;
  }
  add_scaled(state.b, -problem.dt, curl(problem.grid, e_theta));
}

}  // namespace semipic::reference
