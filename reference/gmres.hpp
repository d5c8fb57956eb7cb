// Restarted GMRES (Saad and Schultz), accepted on the true residual.
#pragma once

#include <functional>

#include "lib/core/choice.hpp"
#include "lib/core/host_state.hpp"

namespace semipic::reference {

using Operator = std::function<HostField(const HostField&)>;

struct Solution {
  HostField x;
  SolveReport report;
};

/// Solves A x = b, starting from zero.
Solution gmres(const Operator& apply, const HostField& b, const SolverChoice& choice);

}  // namespace semipic::reference
