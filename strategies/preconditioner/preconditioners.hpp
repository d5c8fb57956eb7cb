// The preconditioners' registry entries.
#pragma once

#include "lib/registry/registry.hpp"

namespace semipic {

PreconditionerEntry no_preconditioner_entry();
PreconditionerEntry chebyshev_entry();
PreconditionerEntry fourier_entry();
PreconditionerEntry lines_entry();
PreconditionerEntry tiles_entry();

/// The name of the one that `auto` takes.
std::string best_preconditioner(const Variant& variant, const Workload& workload);
/// The rating of one of these: highest if it is the one for the workload, and next for "chebyshev".
std::function<int(const Variant&, const Workload&)> rated_if_best(const std::string& name);
/// The axis that `lines` solves along, unless one is named.
int line_axis(const Problem& problem, const PlasmaSketch& plasma);

/// Whether Chebyshev is faster than no preconditioner.
bool chebyshev_pays(const Problem& problem, Backend backend);

/// Whether the box has open faces, and all of them lie across this axis.
inline bool opens_only(const Grid& grid, int axis) {
  return grid.open_faces() != 0 && (grid.open_faces() & ~(3U << 2 * axis)) == 0;
}

}  // namespace semipic
