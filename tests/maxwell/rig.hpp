// A field solve on its own: random fields, and the moments of particles that never move.
#pragma once

#include <algorithm>
#include <cmath>
#include <numbers>
#include <random>

#include "lib/core/box.hpp"
#include "lib/exec/dispatch.hpp"
#include "lib/maxwell/maxwell.hpp"
#include "lib/maxwell/operator.hpp"
#include "reference/operators.hpp"
#include "reference/particles.hpp"
#include "strategies/solver/solvers.hpp"
#include "tests/comm/ranks.hpp"

namespace semipic::test {

/// Cells of about 0.1, unequal along the axes, and electrons with w_p = 8.
inline Problem plasma_box(Int3 cells, Shape shape = Shape::cic,
                          const std::array<std::array<Boundary, 2>, 3>& walls = {}) {
  Problem problem = problem_of(cells, shape, walls);
  problem.grid.length = {0.1 * cells.x, 0.12 * cells.y, 0.15 * cells.z};
  problem.dt = 0.1;
  problem.species = {{"electrons", -64}};
  return problem;
}

/// Every value is an FP32 number, so that all levels start from the same state.
inline HostState random_state(const Problem& problem, int particles_per_cell) {
  const Grid& grid = problem.grid;
  std::mt19937 random(11);
  const auto draw = [&] { return static_cast<double>(random() % 65536) / 65536; };
  HostState state{{grid.nodes(), 3}, {grid.cells, 3}, {}};
  for (double& value : state.e.values) value = (draw() - 0.5) / 4;
  for (double& value : state.b.values) value = (draw() - 0.5) / 4;
  state.particles.resize(particles_per_cell * product(grid.cells));
  for (ParticleRecord& particle : state.particles) {
    particle.charge = -grid.cell_volume() / (4 * std::numbers::pi * particles_per_cell);
    for (int axis = 0; axis < 3; ++axis) {
      const double position = draw() * grid.cells[axis] + cell_shift(problem.shape);
      particle.cell[axis] = static_cast<int>(position) % grid.nodes()[axis];
      particle.offset[axis] = position - std::floor(position);
      particle.velocity[axis] = (draw() - 0.5) / 8;
    }
  }
  return state;
}

inline void upload_stored(Field& field, const std::vector<double>& values) {
  with_scalar(field.scalar(), [&]<class T>(T) {
    const std::vector<T> typed(values.begin(), values.end());
    field.bytes().upload(std::as_bytes(std::span(typed)));
  });
}

/// The moments of one rank's particles, on the host.
class HostDeposit {
 public:
  HostDeposit(const Problem& problem, const Layout& layout, const HostState& state)
      : current(4 * layout.size()),
        mass(kinds_of(problem.shape) * block_entries * layout.size()),
        problem_(problem),
        layout_(layout) {
    const HostField b_node = reference::average_to_nodes(problem.grid, state.b);
    for (const ParticleRecord& particle : state.particles) {
      const Int3 cell = particle.cell - layout.first;
      const Int3 room = layout.nodes - cell;
      if (std::min({cell.x, cell.y, cell.z}) >= 0 && std::min({room.x, room.y, room.z}) > 0) {
        add(particle, reference::response_of(problem, particle, b_node));
      }
    }
  }

  std::vector<double> current, mass;

 private:
  void add(const ParticleRecord& particle, const reference::Response& response) {
    const Shape shape = problem_.shape;
    const Int3 first = particle.cell - layout_.first + first_node_of(shape) * Int3{1, 1, 1};
    const double density = particle.charge / problem_.grid.cell_volume();
    const Real3 velocity = reference::times(response.alpha, particle.velocity);
    const auto weight_at = [&](int axis, int node) {
      const double s = particle.offset[axis];
      return shape == Shape::cic ? weight<Shape::cic>(node, s) : weight<Shape::tsc>(node, s);
    };
    for_each_point(support_of(shape) * Int3{1, 1, 1}, [&](Int3 node) {
      const double share = density * weight_at(0, node.x) * weight_at(1, node.y) * weight_at(2, node.z);
      const FieldView<double> view{current.data(), layout_.size(), 1};
      for (int c = 0; c < 4; ++c)
        view(c, layout_.index(first + node)) += share * (c == charge_plane ? 1 : velocity[c]);
    });
    for_each_point(pairs_of(shape) * Int3{1, 1, 1}, [&](Int3 pairs) {
      Int3 low, distance;
      double share = response.beta * density;
      for (int axis = 0; axis < 3; ++axis) {
        const NodePair pair = pair_at(shape, pairs[axis]);
        low[axis] = pair.low;
        distance[axis] = pair.distance;
        share *= weight_at(axis, pair.low) * weight_at(axis, pair.low + pair.distance);
      }
      const FieldView<double> view{mass.data(), layout_.size(), block_entries};
      double* block = view.block(kind_of(shape, distance), layout_.index(first + low));
      for (int entry = 0; entry < block_entries; ++entry)
        block[entry] += share * response.alpha[entry / 3][entry % 3];
    });
  }

  const Problem& problem_;
  const Layout& layout_;
};

struct RigOptions {
  SolverChoice solver;
  Precision precision = Precision::full;
  Route route{Backend::cpu, {}};
  SolverEntry entry = gmres_entry();
  PreconditionerEntry preconditioner;  ///< of the registry, in place of the operator's own
};

/// A solver that is given by a function.
struct Custom final : Solver {
  using Function = std::function<Progress(LinearOperator&, const Request&, Vector)>;
  explicit Custom(Function body) : function(std::move(body)) {}
  Progress improve(LinearOperator& a, const Request& request, Vector x) override {
    return function(a, request, x);
  }
  Function function;
};

inline SolverChoice choice_of(const Problem& problem, const RigOptions& options) {
  SolverChoice choice = options.entry.resolve(options.solver, problem,
                                              {options.route.backend, options.precision, problem.shape});
  if (options.preconditioner.make) choice.preconditioner = options.preconditioner.name;
  return choice;
}

struct Rig {
  Rig(const Problem& problem, const HostState& state, const RigOptions& options = {})
      : context(problem, options.route.backend, options.precision, options.route.parallel, world()),
        choice(choice_of(problem, options)),
        fields(context.exec(), context.layout(), row_of(options.precision).field),
        moments(context.exec(), context.layout(), problem.shape, options.precision),
        maxwell(context, choice),
        solver(options.entry.make(context, choice)) {
    FieldOperator& a = maxwell.field_operator();
    if (options.preconditioner.make) a.precondition_with(options.preconditioner.make(context, a, choice));
    fields.e.upload(state.e);
    fields.b.upload(state.b);
    maxwell.start(fields);
    deposit(state);
  }

  void deposit(const HostState& state) {
    const HostDeposit host(context.problem(), context.layout(), state);
    upload_stored(moments.current, host.current);
    upload_stored(moments.mass, host.mass);
    context.halo().sum_moments(moments);
  }
  SolveReport solve() { return maxwell.solve(*solver, fields, moments); }
  SolveReport step() {
    SolveReport report = solve();
    maxwell.advance(fields, moments);
    return report;
  }
  double energy() {
    const FieldTotals totals = maxwell.totals(fields, moments);
    return totals.energy_electric + totals.energy_magnetic;
  }

  Context context;
  SolverChoice choice;
  Fields fields;
  Moments moments;
  Maxwell maxwell;
  std::unique_ptr<Solver> solver;
};

/// The largest difference over this rank's points, relative to the largest expected value. A NaN wins.
inline double error_of(const Field& field, const HostField& expected) {
  const HostField actual = field.download();
  double largest = 0;
  for (const double value : expected.values) largest = std::max(largest, std::abs(value));
  double worst = 0;
  for_each_point(actual.first, actual.first + actual.extent, [&](Int3 point) {
    for (int c = 0; c < 3; ++c) {
      const double error = std::abs(actual(c, point) - expected(c, point));
      if (std::isnan(error) || error > worst) worst = error;
    }
  });
  return worst / largest;
}

}  // namespace semipic::test
