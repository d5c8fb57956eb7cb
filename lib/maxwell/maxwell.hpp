// The field half of a step: the implicit system for E(n + theta) (TPIC Eq. 16) and the advance of E and B.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "lib/comm/context.hpp"
#include "lib/core/choice.hpp"
#include "lib/core/precision.hpp"
#include "lib/data/layout.hpp"
#include "lib/maxwell/solver.hpp"

namespace semipic {

class FieldOperator;

struct FieldTotals {
  double energy_electric = 0;
  double energy_magnetic = 0;
  double gauss_residual = 0;
};

/// Every call is collective. Callers time the calls as stages; spans opened inside are their parts.
class Maxwell {
 public:
  /// `choice` is resolved: it has a tolerance, and no `auto`.
  Maxwell(const Context& context, const SolverChoice& choice);
  ~Maxwell();

  /// Samples the profile of B_external into `fields`, if the problem has one and they lack it.
  void sample_external(Fields& fields);
  /// After `e` and `b` are loaded: zeroes the components that a wall pins, and makes `b_node`.
  void start(Fields& fields);
  /// From summed moments, finds `e_theta` and makes `e_push`. The report holds the true FP64 residual.
  /// `step` is n, for the sources that depend on time. Throws BadInput if one is not finite.
  SolveReport solve(Solver& solver, Fields& fields, const Moments& moments, std::int64_t step = 0);
  /// Between `solve` and `advance`: books this rank's share of what open faces, an antenna and a layer have
  /// given, and adds the charge that they have moved to Fields::held_charge.
  void book_sources(Fields& fields, Ledger& booked);
  /// Between `solve` and `advance`: the energy that theta > 1/2 is about to take from this rank's fields.
  double damping(const Fields& fields);
  /// Takes `e` and `b` to n + 1, moves `b_node` to `b_node_old` and makes the new one. It also keeps the
  /// charge density of `moments`, which the next deposit replaces, for the Gauss residual.
  void advance(Fields& fields, const Moments& moments);
  /// Over all ranks. The charge is the mean of the kept one and that of `moments`; at the start, the latter.
  FieldTotals totals(const Fields& fields, const Moments& moments);

  /// With the next two, the system of the latest solve.
  FieldOperator& field_operator();
  Vector right_hand_side() const;
  Vector solution() const;
  /// A x for a nodal field `x` in FP64, with the operator that the solver iterates on. For `verify`.
  Field apply(const Moments& moments, const Field& x);
  /// What carries over between steps besides `State`, for a bit-exact restart.
  std::vector<Array<std::byte>*> carried_arrays();

 private:
  /// Makes `e_theta` and `e_push` from the solution.
  void publish(Fields& fields);
  void make_b_node(Fields& fields);
  void make_turning_field(Fields& fields, Field& b_node);
  void filter_b_node(Field& b_node);

  struct Parts;
  const Context& context_;
  std::unique_ptr<Parts> parts_;
};

// Memory on one rank, for `semipic check`. `choice` is resolved.

/// Maxwell's own arrays, besides Fields and Moments.
std::uint64_t maxwell_bytes(const Problem& problem, const Layout& layout, Precision precision,
                            const SolverChoice& choice = {}, Backend backend = Backend::cpu);
/// One vector of the type that the solver iterates in.
std::uint64_t vector_bytes(const Layout& layout, Precision precision, const SolverChoice& choice);
/// The basis of a restarted, flexible Krylov method.
std::uint64_t krylov_bytes(const Layout& layout, Precision precision, const SolverChoice& choice);
/// What Chebyshev adds to Maxwell's arrays.
std::uint64_t chebyshev_bytes(const Layout& layout, Precision precision, const SolverChoice& choice = {});
/// The three together: the estimate for a solver whose entry gives none.
std::uint64_t field_solve_bytes(const Problem& problem, const Layout& layout, Precision precision,
                                const SolverChoice& choice);

}  // namespace semipic
