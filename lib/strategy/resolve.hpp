// Turns a user's choice into a plan that can run here, or into the reasons why it cannot.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "lib/strategy/registry.hpp"

namespace semipic {

struct Plan {
  Choice choice;  ///< with no `auto` left in `strategy` and `solver`
  Variant variant;
  /// Copies of the entries. With backend=reference they are those of the CPU store that loads and writes its
  /// state.
  SortEntry sort;
  DepositEntry deposit;
  SolverEntry solver;
};

/// Never replaces a named choice and allocates nothing. Throws BadInput for an unknown name, and Unsupported
/// with every reason against a known one.
Plan resolve(const Choice& choice, const Problem& problem, const Workload& workload, const Registry& registry,
             const Machine& machine, Quantities quantities = Quantities::all);

std::string_view name_of(Backend backend);

/// A line of `semipic list`.
struct Offer {
  std::string name, summary;
  bool available = true;
  std::string reason;
};

struct OfferAxis {
  std::string axis;
  std::vector<Offer> offers;
};

/// The backends, sorts, deposits, precisions, shapes and solvers, and whether each can run here.
std::vector<OfferAxis> list_offers(const Registry& registry, const Machine& machine);

}  // namespace semipic
