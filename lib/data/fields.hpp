// The mesh quantities of a step: the electromagnetic fields, and the moments that the particles deposit.
#pragma once

#include <array>
#include <string_view>

#include "lib/data/field.hpp"
#include "lib/physics/mass_stencil.hpp"

namespace semipic {

/// All in the level's field type, except `e_theta`.
struct Fields {
  Fields(Executor& exec, const Layout& layout, Scalar scalar)
      : e(exec, layout, Location::node, scalar, 3),
        b(exec, layout, Location::cell, scalar, 3),
        e_theta(exec, layout, Location::node, Scalar::f64, 3),
        e_push(exec, layout, Location::node, scalar, 3),
        b_node(exec, layout, Location::node, scalar, 3),
        b_node_old(exec, layout, Location::node, scalar, 3) {}

  Field e;        ///< E(n)
  Field b;        ///< B(n)
  Field e_theta;  ///< the latest solution E(n + theta), in FP64
  // What particles gather. Their ghosts are filled. With relativity the two B have three more planes; see
  // `starting_e`.
  Field e_push;      ///< S E(n + theta)
  Field b_node;      ///< the latest B or B* on the nodes, plus B_external: for the deposit
  Field b_node_old;  ///< the same one step earlier: for the push, which reuses its deposit's alpha
  Field shift;       ///< in cells, for the electrons' next push; empty unless the scheme displaces them

  // Each of these is empty unless the problem needs it.
  Field b_external;  ///< its profile, on the nodes
  /// E(0) and B(0) on the nodes, in FP64, for open faces and layers. `Simulation::start` takes them from `e`
  /// and `b` unless they are known.
  Field e_initial, b_initial;
  bool initial_known = false;
  /// The charge on the centres that no particle carries, in FP64: at the time of E, and what the next step
  /// adds for the particles that the last one stopped.
  Field held_charge, coming_charge;
};

/// In a relativistic run, Fields::b_node and `b_node_old` also hold S E(n) of their step, from which a
/// particle's Gamma is predicted. This is the first of its planes.
inline constexpr int starting_e_plane = 3;

/// That part of such a field. It has no data in a classical run.
template <class T>
FieldView<T> starting_e(const Field& b_node) {
  if (b_node.planes() <= starting_e_plane) return {};
  const FieldView<T> all = b_node.view<T>();
  return {all.block(starting_e_plane, 0), all.points, all.width};
}

/// What a deposit is asked for. A step needs `all`; the others are the papers' benchmarks.
enum class Quantities {
  all,         ///< mass matrix, current and charge
  mass,        ///< the mass matrix alone
  scalar_mass  ///< sum q W W' / V, one number for each pair of nodes
};

inline constexpr std::array<std::string_view, 3> quantities_names{"all", "mass", "scalar-mass"};
constexpr std::string_view name_of(Quantities quantities) {
  return quantities_names[static_cast<int>(quantities)];
}

inline constexpr int charge_plane = 3;

/// A deposit adds its particles' sums, divided by the cell volume V, wherever their support lies, ghosts
/// included. Halo::sum_moments then adds the neighbours' parts and the walls' images, which also supplies the
/// factor 2 of a wall node's halved volume.
struct Moments {
  Moments(Executor& exec, const Layout& layout, Shape shape, Precision precision,
          Quantities wanted = Quantities::all)
      : quantities(wanted),
        current(exec, layout, Location::node, row_of(precision).field, 4),
        mass(exec, layout, Location::node, row_of(precision).mass, kinds_of(shape),
             wanted == Quantities::scalar_mass ? 1 : block_entries) {}

  Quantities quantities;
  Field current;  ///< planes 0 to 2: J^ = sum q alpha v W / V; `charge_plane`: rho = sum q W / V
  Field mass;     ///< sum beta q alpha W W' / V, filed as in mass_stencil.hpp
};

}  // namespace semipic
