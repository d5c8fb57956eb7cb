// The kinds of boundary, and what each does to the fields and to the particles. The library asks here, and
// the switches have no default, so the compiler names each one that a new kind is missing from.
#pragma once

#include <string_view>

#include "lib/core/portable.hpp"

namespace semipic {

enum class Boundary { periodic, pec, pmc, open };

/// What lies beyond one end of a rank's axis.
enum class Edge {
  wrap,       ///< this rank's own other end; the axis has no ghosts, and indices are taken modulo its length
  neighbour,  ///< another rank's box; ghosts are filled by messages
  pec,        ///< walls are mirrors; ghosts hold the images, with the parities of TPIC's Table 1
  pmc,
  open  ///< a wall whose mirror reverses no field
};

SEMIPIC_HD constexpr bool is_wall(Edge edge) { return edge != Edge::wrap && edge != Edge::neighbour; }

/// What a species does at PEC and PMC walls.
enum class AtWalls { reflect, absorb };

namespace detail {

/// Which components of a vector change sign in a wall's mirror.
struct OddParts {
  bool normal = false, tangential = false;

  constexpr bool holds(int axis, int component) const { return component == axis ? normal : tangential; }
};

struct FieldBoundary {
  std::string_view name;     ///< in case files
  std::string_view openpmd;  ///< its `fieldBoundary` in snapshots
  Edge edge = Edge::neighbour;
  OddParts electric, magnetic;  ///< the wall pins the odd parts of E to zero
  /// On the cell centres. A charge there that meets its image vanishes, as one does that leaves the box.
  bool odd_charge = false;

  /// On the nodes a charge is like the current along the wall.
  constexpr bool odd_nodal_charge() const { return electric.tangential; }
};

/// TPIC Table 1. A number beyond the last kind has no name.
constexpr FieldBoundary field_boundary(Boundary boundary) {
  switch (boundary) {
    case Boundary::periodic:
      return {"periodic", "periodic"};
    case Boundary::pec:
      return {"pec", "reflecting", Edge::pec, {.tangential = true}, {.normal = true}, true};
    case Boundary::pmc:
      return {"pmc", "other", Edge::pmc, {.normal = true}, {.tangential = true}, false};
    case Boundary::open:
      return {"open", "open", Edge::open, {}, {}, true};
  }
  return {};
}

inline constexpr int boundary_kinds = [] {
  int kinds = 0;
  while (!field_boundary(static_cast<Boundary>(kinds)).name.empty()) ++kinds;
  return kinds;
}();

/// That of the wall which an edge lies on; elsewhere, one that reverses nothing.
constexpr FieldBoundary field_boundary(Edge edge) {
  for (int kind = 0; kind < boundary_kinds; ++kind) {
    const FieldBoundary boundary = field_boundary(static_cast<Boundary>(kind));
    if (boundary.edge == edge) return boundary;
  }
  return {};
}

enum class ParticleBoundary { periodic, reflecting, absorbing };

constexpr ParticleBoundary particle_boundary(Boundary boundary, AtWalls species) {
  switch (boundary) {
    case Boundary::periodic:
      break;
    case Boundary::pec:
    case Boundary::pmc:
      return species == AtWalls::absorb ? ParticleBoundary::absorbing : ParticleBoundary::reflecting;
    case Boundary::open:
      return ParticleBoundary::absorbing;
  }
  return ParticleBoundary::periodic;
}

}  // namespace detail
}  // namespace semipic
