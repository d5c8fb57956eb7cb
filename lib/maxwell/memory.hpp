// What the field solve allocates, for `semipic check`.
#pragma once

#include <cstdint>

#include "lib/core/choice.hpp"
#include "lib/core/precision.hpp"
#include "lib/data/layout.hpp"

namespace semipic {

/// On one rank, besides Fields and Moments: Maxwell's arrays, and the basis of a restarted Krylov method.
/// `choice` is resolved.
std::uint64_t field_solve_bytes(const Problem& problem, const Layout& layout, Precision precision,
                                const SolverChoice& choice);

}  // namespace semipic
