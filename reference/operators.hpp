// Differences and averages between nodes and cell centres (TPIC Eq. 10), and the filters (Eq. 14 and 15).
#pragma once

#include "reference/mesh.hpp"

namespace semipic::reference {

/// C e, on the cell centres.
HostField curl(const Grid& grid, const HostField& e);
/// C' b, on the nodes: the adjoint of C under the nodal volumes, on the components that no wall pins.
HostField adjoint_curl(const Grid& grid, const HostField& b);
/// div e, on the cell centres.
HostField divergence(const Grid& grid, const HostField& e);
/// grad f, on the nodes: minus the adjoint of `divergence`.
HostField gradient(const Grid& grid, const HostField& scalar);

/// The mean of B over the cells that meet at each node. Gathering drops the components that a wall pins.
HostField average_to_nodes(const Grid& grid, const HostField& b);
/// The mean of a nodal scalar over the corners of each cell.
HostField average_to_cells(const Grid& grid, const HostField& scalar);

/// S f for a nodal field: three components have the parities of E, and a single one that of a charge.
HostField smoothed(const Problem& problem, HostField field);
/// `passes` of the filter on the cell centres: three components have the parities of B, and a single one that
/// of a charge.
HostField smoothed_on_centres(const Problem& problem, HostField field, int passes);

}  // namespace semipic::reference
