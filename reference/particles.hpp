// One particle's response to the fields (TPIC Eq. 2 and 6), and its flight.
#pragma once

#include <utility>

#include "reference/mass_matrix.hpp"
#include "reference/shape.hpp"

namespace semipic::reference {

/// What the deposit and the push of one step share.
struct Response {
  std::vector<Touch> touches;
  double beta = 0;  ///< (q/m) dt / 2
  /// (I - [b]x + b b^T) / (1 + b.b), with b = beta B_p. With relativity it is that of b / Gamma, over Gamma.
  Matrix3 alpha;
};

/// The cell-centred B that alpha is built from: B(n), or B(n) - (dt/2) C E(n) if the scheme centres it, or S
/// times that.
HostField turning_field(const Problem& problem, const HostState& state);

/// Without relativity. `b_node` is `turning_field` on the nodes, without B_external, and `external` is
/// `external_field`.
Response response_of(const Problem& problem, const ParticleRecord& particle, const HostField& b_node,
                     const HostField& external = {});

/// The nodal fields that a step's deposit and push both gather.
struct StartingFields {
  StartingFields(const Problem& problem, const HostState& state);
  StartingFields(const Problem& problem, const HostField& turning, HostField smoothed_e);

  /// Its response, and k', which is 0 without relativity.
  std::pair<Response, double> act_on(const Problem& problem, const ParticleRecord& particle) const;

  HostField b, external;
  HostField e;  ///< S E(n), from which a relativistic step predicts Gamma; empty otherwise
};

/// The profile of B_external on the nodes; empty if it has none.
HostField external_field(const Problem& problem);

/// In the box's units, whatever the offset.
Real3 position_of(const Problem& problem, const ParticleRecord& particle);
/// Whether the way to a position, which may lie beyond the walls' mirrors, leads through one of `faces`.
/// They are numbered as in Grid::open_faces.
bool lies_beyond(const Problem& problem, const ParticleRecord& particle, unsigned faces);
bool lies_in_absorber(const Problem& problem, const ParticleRecord& particle);
/// Moves it through a time. False if a face or the absorber takes it; it then lies beyond that face, or in
/// the absorber.
bool survives_flight(const Problem& problem, ParticleRecord& particle, double dt);

/// x += dt v, through periodic ends and off walls. Throws Failure if the result is not finite.
void move(const Problem& problem, ParticleRecord& particle, double dt);

/// Adds, by species, the work that each component of S E(n + theta) is about to do in the push.
void add_work(const Problem& problem, const HostState& state, const HostField& e_smoothed,
              std::vector<Real3>& work);

/// Takes v(n) and x(n + 1/2) to v(n + 1) and x(n + 3/2), in S E(n + theta) and `turning_field`.
/// Electrons also move by the nodal `displacement`, unless it is empty.
/// Returns the particles that do not survive, which it takes out. `e_start` is StartingFields::e.
std::vector<ParticleRecord> push(const Problem& problem, std::vector<ParticleRecord>& particles,
                                 const HostField& e_smoothed, const HostField& b,
                                 const HostField& displacement = {}, const HostField& e_start = {});

}  // namespace semipic::reference
