#include "reference/particles.hpp"

#include <algorithm>
#include <cmath>
#include <string>

#include "lib/core/error.hpp"
#include "reference/drive.hpp"
#include "reference/operators.hpp"

namespace semipic::reference {
namespace {

Matrix3 rotation(Real3 b) {
  const Matrix3 identity{{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
  const Matrix3 b_cross{{{0, -b.z, b.y}, {b.z, 0, -b.x}, {-b.y, b.x, 0}}};
  Matrix3 alpha;
  for (int i = 0; i < 3; ++i) alpha[i] = (1 / (1 + dot(b, b))) * (identity[i] - b_cross[i] + b[i] * b);
  return alpha;
}

double modulo(double x, double period) { return x - period * std::floor(x / period); }

/// In cells, as if there were no boundaries.
double flown_to(const Problem& problem, const ParticleRecord& particle, int axis, double dt) {
  const double x = particle.cell[axis] - cell_shift(problem.shape) + particle.offset[axis];
  return x + dt * particle.velocity[axis] / problem.grid.spacing()[axis];
}

}  // namespace

HostField turning_field(const Problem& problem, const HostState& state) {
  HostField b = state.b;
  if (problem.scheme.centres_b()) add_scaled(b, -problem.dt / 2, curl(problem.grid, state.e));
  return smoothed_on_centres(problem, b, problem.scheme.filters_b() ? problem.smoothing.passes : 0);
}

Response response_of(const Problem& problem, const ParticleRecord& particle, const HostField& b_node,
                     const HostField& external) {
  Response response{support(problem, particle)};
  response.beta = problem.species[particle.species].charge_to_mass * problem.dt / 2;
  Real3 b_particle = gather(response.touches, b_node, &Image::magnetic) + problem.b_external;
  if (!external.values.empty()) {
    for (const Touch& touch : response.touches)
      b_particle = b_particle + touch.weight * vector_at(external, touch.node);
  }
  response.alpha = rotation(response.beta * b_particle);
  return response;
}

void move(const Problem& problem, ParticleRecord& particle, double dt) {
  const Grid& grid = problem.grid;
  const double shift = cell_shift(problem.shape);
  for (int axis = 0; axis < 3; ++axis) {
    const double length = grid.cells[axis];  // x is in cells too
    double x = flown_to(problem, particle, axis, dt);
    if (!std::isfinite(x)) {
      throw Failure("the position of particle " + std::to_string(particle.id) + " is not finite");
    }
    if (grid.periodic(axis)) {
      x = modulo(x + shift, length);
    } else {
      x = modulo(x, 2 * length);
      if (x >= length) {
        x = 2 * length - x;
        particle.velocity[axis] *= -1;
      }
      x += shift;
    }
    // Rounding can leave x on the far end of the last cell.
    const double cell = std::clamp(std::floor(x), 0.0, particle_cells(grid, problem.shape)[axis] - 1.0);
    particle.cell[axis] = static_cast<int>(cell);
    particle.offset[axis] = std::clamp(x - cell, 0.0, std::nextafter(1.0, 0.0));
  }
}

HostField external_field(const Problem& problem) {
  return problem.outside.b_external.zero() ? HostField{} : on_nodes(problem.grid, problem.outside.b_external);
}

Real3 position_of(const Problem& problem, const ParticleRecord& particle) {
  Real3 position;
  for (int axis = 0; axis < 3; ++axis) {
    const double x = flown_to(problem, particle, axis, 0);
    position[axis] = (problem.grid.periodic(axis) ? modulo(x, problem.grid.cells[axis]) : x) *
                     problem.grid.spacing()[axis];
  }
  return position;
}

bool lies_beyond(const Problem& problem, const ParticleRecord& particle, unsigned faces) {
  for (int face = 0; face < 6; ++face) {
    const double boxes = flown_to(problem, particle, face / 2, 0) / problem.grid.cells[face / 2];
    // Its image in the opposite wall lies one box further on.
    const bool beyond = face % 2 == 0 ? boxes < 0 || boxes >= 2 : boxes >= 1 || boxes < -1;
    if (beyond && (faces >> face & 1) != 0) return true;
  }
  return false;
}

bool lies_in_absorber(const Problem& problem, const ParticleRecord& particle) {
  return problem.has_absorber() && problem.outside.absorber(position_of(problem, particle)) != 0;
}

bool survives_flight(const Problem& problem, ParticleRecord& particle, double dt) {
  ParticleRecord straight = particle;
  for (int axis = 0; axis < 3; ++axis)
    straight.offset[axis] += dt * particle.velocity[axis] / problem.grid.spacing()[axis];
  move(problem, particle, dt);
  if (!lies_beyond(problem, straight, problem.exits_of(problem.species[particle.species])))
    return !lies_in_absorber(problem, particle);
  particle = straight;
  return false;
}

std::vector<ParticleRecord> push(const Problem& problem, std::vector<ParticleRecord>& particles,
                                 const HostField& e_smoothed, const HostField& b,
                                 const HostField& displacement) {
  const HostField b_node = average_to_nodes(problem.grid, b);
  const HostField external = external_field(problem);
  std::vector<ParticleRecord> absorbed;
  std::size_t kept = 0;
  for (ParticleRecord particle : particles) {
    const auto [touches, beta, alpha] = response_of(problem, particle, b_node, external);
    const Real3 e_particle = gather(touches, e_smoothed, &Image::electric);
    particle.velocity = 2.0 * times(alpha, particle.velocity + beta * e_particle) - particle.velocity;
    if (!displacement.values.empty() && problem.is_electron(problem.species[particle.species])) {
      const Real3 xi = gather(touches, displacement, &Image::electric);
      for (int axis = 0; axis < 3; ++axis) particle.offset[axis] += xi[axis] / problem.grid.spacing()[axis];
    }
    const bool lost = !survives_flight(problem, particle, problem.dt);
    (lost ? absorbed.emplace_back() : particles[kept++]) = particle;
  }
  particles.resize(kept);
  return absorbed;
}

}  // namespace semipic::reference
