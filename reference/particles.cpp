#include "reference/particles.hpp"

#include <algorithm>
#include <cmath>
#include <string>

#include "lib/core/error.hpp"
#include "reference/drive.hpp"
#include "reference/operators.hpp"
#include "reference/relativity.hpp"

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
  return x + dt * velocity_of(problem, particle)[axis] / problem.grid.spacing()[axis];
}

Real3 magnetic_field_at(const Problem& problem, const std::vector<Touch>& touches, const HostField& b_node,
                        const HostField& external) {
  Real3 b = gather(touches, b_node, &Image::magnetic) + problem.b_external;
  if (external.values.empty()) return b;
  for (const Touch& touch : touches) b = b + touch.weight * vector_at(external, touch.node);
  return b;
}

/// Gives the particle its new velocity. Returns how much farther than dt v(n + 1) it is to fly.
Real3 accelerate(const Problem& problem, ParticleRecord& particle, const Real3& mean_velocity,
                 double predicted) {
  const Real3 u = particle.velocity, before = velocity_of(problem, particle);
  if (!problem.scheme.relativistic) {
    particle.velocity = 2.0 * mean_velocity - u;
    return {};
  }
  particle.velocity = rescaled(u, (2 + kinetic(u) + predicted) * mean_velocity - u, predicted);
  return problem.dt * (mean_velocity - 0.5 * (before + velocity_of(problem, particle)));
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
  response.alpha = rotation(response.beta * magnetic_field_at(problem, response.touches, b_node, external));
  return response;
}

StartingFields::StartingFields(const Problem& problem, const HostState& state)
    : StartingFields(problem, turning_field(problem, state),
                     problem.scheme.relativistic ? smoothed(problem, state.e) : HostField{}) {}

StartingFields::StartingFields(const Problem& problem, const HostField& turning, HostField smoothed_e)
    : b(average_to_nodes(problem.grid, turning)),
      external(external_field(problem)),
      e(std::move(smoothed_e)) {}

std::pair<Response, double> StartingFields::act_on(const Problem& problem,
                                                   const ParticleRecord& particle) const {
  Response response = response_of(problem, particle, b, external);
  if (!problem.scheme.relativistic) return {std::move(response), 0};
  const Real3 turn = response.beta * magnetic_field_at(problem, response.touches, b, external);
  const Real3 kick = response.beta * gather(response.touches, e, &Image::electric);
  const double predicted = predicted_kinetic(particle.velocity, kick, turn);
  const double mean_gamma = 1 + (kinetic(particle.velocity) + predicted) / 2;
  response.alpha = rotation(1 / mean_gamma * turn);
  for (int row = 0; row < 3; ++row) response.alpha[row] = 1 / mean_gamma * response.alpha[row];
  return {std::move(response), predicted};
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
    straight.offset[axis] += dt * velocity_of(problem, particle)[axis] / problem.grid.spacing()[axis];
  move(problem, particle, dt);
  if (!lies_beyond(problem, straight, problem.exits_of(problem.species[particle.species])))
    return !lies_in_absorber(problem, particle);
  particle = straight;
  return false;
}

void add_work(const Problem& problem, const HostState& state, const HostField& e_smoothed,
              std::vector<Real3>& work) {
  const StartingFields fields(problem, state);
  std::vector<Real3> done(work.size());
  for (const ParticleRecord& particle : state.particles) {
    const auto [touches, beta, alpha] = fields.act_on(problem, particle).first;
    const Real3 e = gather(touches, e_smoothed, &Image::electric);
    const Real3 way = problem.dt * times(alpha, particle.velocity + beta * e);
    done[particle.species] = done[particle.species] + particle.charge * times(e, way);
  }
  for (std::size_t species = 0; species < work.size(); ++species)
    work[species] = work[species] + done[species];
}

std::vector<ParticleRecord> push(const Problem& problem, std::vector<ParticleRecord>& particles,
                                 const HostField& e_smoothed, const HostField& b,
                                 const HostField& displacement, const HostField& e_start) {
  const StartingFields fields(problem, b, e_start);
  std::vector<ParticleRecord> absorbed;
  std::size_t kept = 0;
  for (ParticleRecord particle : particles) {
    const auto [response, predicted] = fields.act_on(problem, particle);
    const auto& [touches, beta, alpha] = response;
    const Real3 e_particle = gather(touches, e_smoothed, &Image::electric);
    Real3 xi = accelerate(problem, particle, times(alpha, particle.velocity + beta * e_particle), predicted);
    if (!displacement.values.empty() && problem.is_electron(problem.species[particle.species]))
      xi = xi + gather(touches, displacement, &Image::electric);
    for (int axis = 0; axis < 3; ++axis) particle.offset[axis] += xi[axis] / problem.grid.spacing()[axis];
    const bool lost = !survives_flight(problem, particle, problem.dt);
    (lost ? absorbed.emplace_back() : particles[kept++]) = particle;
  }
  particles.resize(kept);
  return absorbed;
}

}  // namespace semipic::reference
