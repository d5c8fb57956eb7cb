// Turns a user's choice into a plan that can run here, or into the reasons why it cannot.
#pragma once

#include "lib/registry/offers.hpp"
#include "lib/registry/registry.hpp"
#include "lib/registry/stage.hpp"

namespace semipic {

struct Plan {
  Choice choice;  ///< with no `auto` left in `strategy` and `solver`
  Variant variant;
  /// With backend=reference, these are the entries of the CPU store that loads and writes its state.
  SortEntry sort;
  DepositEntry deposit;
  SolverEntry solver;
  PreconditionerEntry preconditioner;  ///< empty if the solver takes none of the registry's
  std::vector<StageEntry> stages;      ///< a program's own, in order; `resolve` adds none
};

/// Whether energy can enter or leave the box, so that the run keeps a Ledger.
inline bool keeps_ledger(const Problem& problem, const Plan& plan) {
  return problem.exchanges_energy() || !plan.stages.empty();
}

/// Never replaces a named choice and allocates nothing. Throws BadInput for an unknown name, and Unsupported
/// with every reason against a known one.
Plan resolve(const Choice& choice, const Problem& problem, const Workload& workload, const Registry& registry,
             const Machine& machine, Quantities quantities = Quantities::all);

}  // namespace semipic
