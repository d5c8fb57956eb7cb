#include "reference/moments.hpp"

#include "reference/operators.hpp"
#include "reference/particles.hpp"

namespace semipic::reference {

Moments deposit(const Problem& problem, const HostState& state) {
  const Grid& grid = problem.grid;
  const StartingFields fields(problem, state);
  Moments moments{HostField(grid.nodes(), 1), HostField(grid.nodes(), 3), MassMatrix(grid, problem.shape)};
  for (const ParticleRecord& particle : state.particles) {
    const auto [touches, beta, alpha] = fields.act_on(problem, particle).first;
    const Real3 alpha_v = times(alpha, particle.velocity);
    for (const Touch& row : touches) {
      const double density = particle.charge * row.weight / node_volume(grid, row.node);
      moments.charge(0, row.node) += density * row.charge;
      add_at(moments.current, row.node, density * times(row.electric, alpha_v));
      for (const Touch& column : touches) {
        Matrix3& block = moments.mass(row.node, column.node);
        const double scale = beta * density * column.weight;
        for (int i = 0; i < 3; ++i) {
          block[i] = block[i] + scale * row.electric[i] * times(alpha[i], column.electric);
        }
      }
    }
  }
  return moments;
}

MassMatrix scalar_mass(const Problem& problem, const std::vector<ParticleRecord>& particles) {
  MassMatrix mass(problem.grid, problem.shape);
  for (const ParticleRecord& particle : particles) {
    const std::vector<Touch> touches = support(problem, particle);
    for (const Touch& row : touches) {
      const double density = particle.charge * row.weight / node_volume(problem.grid, row.node);
      for (const Touch& column : touches) mass(row.node, column.node)[0][0] += density * column.weight;
    }
  }
  return mass;
}

}  // namespace semipic::reference
