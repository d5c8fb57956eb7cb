// One species' charge density, current and pressure tensor on the nodes, from x(n) and v(n).
#pragma once

#include "lib/comm/context.hpp"
#include "lib/data/field.hpp"
#include "lib/data/particles.hpp"
#include "lib/data/state.hpp"
#include "lib/exec/kernels.hpp"

namespace semipic {

/// The planes of `species_moments`.
namespace moment_plane {
inline constexpr int density = 0;  ///< rho = sum q W / V, signed; unit density is 1 / (4 pi)
inline constexpr int current = 1;  ///< x, y, z of sum q v W / V
inline constexpr int pressure =
    4;  ///< xx, xy, xz, yy, yz, zz of sum m (v - u)(v - u) W / V, u the node's flow
inline constexpr int count = 10;
/// x, y, z of sum m gamma v W / V. With relativity these always follow, and the pressure is the symmetric
/// part of the covariance of m gamma v with v.
inline constexpr int momentum = count;
inline constexpr int heat_flux = momentum + 3;  ///< x, y, z of sum m |v - u|^2 (v - u) W / (2 V)
inline constexpr int j_dot_e = heat_flux + 3;   ///< the current times S E(n)
inline constexpr int most = j_dot_e + 1;

inline int count_for(const Problem& problem, bool all) {
  return all ? most : problem.scheme.relativistic ? heat_flux : count;
}
}  // namespace moment_plane

/// Collective. A nodal FP64 field, complete on the owned nodes. x(n) is x(n + 1/2) - v(n) dt / 2. The nodes
/// at an open face take x(n + 1/2).
Field species_moments(const Context& context, const State& state, int species);
/// The same with `moment_plane::most` planes.
Field all_species_moments(const Context& context, const State& state, int species);

struct SpeciesMomentKernels : KernelTable {
  /// Adds the sums of q, q v and q v v, times W / `volume`, with each offset moved by -`back` v. It leaves
  /// out the particles that this takes from their cells; see stray_kernels.hpp.
  virtual void deposit(Executor& exec, const Particles& particles, int species, double volume, Field& moments,
                       Real3 back = {}) const = 0;
  /// The same, with the additions in a fixed order on a GPU too, if the store has no tail.
  virtual void deposit_in_order(Executor& exec, const Particles& particles, int species, double volume,
                                Field& moments, Real3 back = {}) const = 0;
  /// At the owned nodes that a particle on an open face touches.
  virtual void copy_at_open_faces(Executor& exec, const Problem& problem, const Field& from,
                                  Field& to) const = 0;
  /// Turns the sums into the pressure, and into the momentum and the heat flux if there are planes for those.
  virtual void remove_flow(Executor& exec, double charge_to_mass, Field& moments,
                           Kinematics law = {}) const = 0;
  /// `e` is in FP64.
  virtual void find_j_dot_e(Executor& exec, const Field& e, Field& moments) const = 0;
};

}  // namespace semipic
