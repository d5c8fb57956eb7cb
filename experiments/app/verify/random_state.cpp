#include "experiments/app/verify/random_state.hpp"

#include <algorithm>
#include <numbers>

#include "lib/core/box.hpp"
#include "lib/maxwell/mesh.hpp"
#include "lib/physics/mover.hpp"
#include "reference/mesh.hpp"

namespace semipic::verify {
namespace {

/// One in eight lies at an end of the range that the cell allows.
double draw_offset(const Problem& problem, int axis, int cell, Random& random) {
  const bool walls_cut_cells = problem.shape == Shape::tsc && !problem.grid.periodic(axis);
  const double low = walls_cut_cells && cell == 0 ? 0.5 : 0;
  const double high = walls_cut_cells && cell == problem.grid.cells[axis] ? 0.5 : 1;
  const int kind = random.below(16);
  return stored_offset<double>(kind == 0 ? low : kind == 1 ? high : random.uniform(low, high));
}

ParticleRecord draw_particle(const Problem& problem, const Recipe& recipe, Int3 cell, int species, int count,
                             Random& random) {
  ParticleRecord particle{.cell = cell, .species = species};
  const double travel = random.below(16) == 0 ? recipe.fast_travel : recipe.travel;
  particle.velocity = reference::times(random.vector(travel / problem.dt), problem.grid.spacing());
  for (int axis = 0; axis < 3; ++axis) particle.offset[axis] = draw_offset(problem, axis, cell[axis], random);
  // Fast particles are light, or their current would hide everyone else's.
  const double density = random.uniform(0.5, 1.5) * (travel > recipe.travel ? recipe.travel / travel : 1);
  particle.charge = std::copysign(density / (4 * std::numbers::pi) * problem.grid.cell_volume() / count,
                                  problem.species[species].charge_to_mass);
  return particle;
}

template <class T>
void shuffle(std::vector<T>& values, Random& random) {
  for (int i = static_cast<int>(values.size()); i > 1; --i) std::swap(values[i - 1], values[random.below(i)]);
}

std::vector<ParticleRecord> draw_particles(const Problem& problem, const Recipe& recipe, Random& random) {
  std::vector<int> present;
  for (int species = 0; species < std::ssize(problem.species); ++species) {
    if (species != recipe.empty_species) present.push_back(species);
  }
  if (present.empty()) return {};
  std::vector<Int3> cells;
  for_each_point(particle_cells(problem.grid, problem.shape), [&](Int3 cell) {
    if (NodeBox{recipe.first_cell, recipe.end_cell}.holds(cell)) cells.push_back(cell);
  });
  shuffle(cells, random);

  std::vector<ParticleRecord> particles;
  const auto fill = [&](Int3 cell, int species, int count) {
    for (int i = 0; i < count; ++i) {
      particles.push_back(draw_particle(problem, recipe, cell, species, count, random));
    }
  };
  for (std::size_t i = 0; i < cells.size() - cells.size() / 4; ++i) {
    if (i < recipe.crowds.size()) {
      fill(cells[i], present[i % present.size()], recipe.crowds[i]);
    } else {
      for (const int species : present) fill(cells[i], species, random.below(recipe.most_per_cell + 1));
    }
  }
  shuffle(particles, random);
  std::uint64_t id = (std::uint64_t{1} << 32) - 5;
  for (ParticleRecord& particle : particles) particle.id = id++;
  return particles;
}

}  // namespace

HostField Random::field(Int3 extent, double largest) {
  HostField field(extent, 3);
  for (double& value : field.values) value = uniform(-largest, largest);
  return field;
}

HostState random_state(const Problem& problem, const Recipe& recipe) {
  Random random(recipe.seed);
  return {random.field(problem.grid.nodes(), recipe.e_field),
          random.field(problem.grid.cells, recipe.b_field), draw_particles(problem, recipe, random)};
}

HostState rounded_to_single(HostState state) {
  for (HostField* field : {&state.e, &state.b}) {
    for (double& value : field->values) value = static_cast<float>(value);
  }
  for (ParticleRecord& particle : state.particles) {
    for (int axis = 0; axis < 3; ++axis) {
      particle.offset[axis] = stored_offset<float>(particle.offset[axis]);
      particle.velocity[axis] = static_cast<float>(particle.velocity[axis]);
    }
  }
  return state;
}

}  // namespace semipic::verify
