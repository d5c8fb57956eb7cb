// The strategies that a program offers, and what each needs.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "lib/diagnostics/request.hpp"
#include "lib/maxwell/operator.hpp"
#include "lib/maxwell/solver.hpp"
#include "lib/particles/interfaces.hpp"

namespace semipic {

/// How far particles are grouped. Each level satisfies those before it.
enum class Order { unordered, binned };

/// What a strategy is asked to run on.
struct Variant {
  Backend backend = Backend::cpu;
  Precision precision = Precision::full;
  Shape shape = Shape::cic;
  Quantities quantities = Quantities::all;
  bool repeatable = false;
  bool displaces = false;  ///< `scheme.gauss` is "displace"
  bool absorbs = false;    ///< the problem has an absorber
  bool relativistic = false;
};

/// Where a sort or a deposit can give the same bits on every run, as `strategy.repeatable` asks.
enum class Repeats { nowhere, on_cpu, everywhere };

/// What `auto` knows of the run.
struct Workload {
  double particles_per_cell = 0;     ///< all species, over the cells that hold any
  int species = 1;                   ///< `resolve` takes it from the problem
  const Problem* problem = nullptr;  ///< `resolve` sets it
  PlasmaSketch plasma;
  int ranks = 1;
  bool restart_named = false;  ///< `resolve` takes it from the choice
  double particles = 0;        ///< on one rank; 0 if unknown
  double leaving = 0;          ///< the share of them that change cell in a step
  bool stays_even = true;      ///< they fill the box, and nothing is expected to bunch them
  bool is_known = true;        ///< if not, the choice must suit any plasma

  double particles_per_bin() const { return species > 0 ? particles_per_cell / species : 0; }
};

struct Entry {
  std::string name;
  std::string summary;
  /// Why it cannot do this variant on any machine, with a way out; empty or unset if it can.
  std::function<std::string(const Variant&)> unsupported;
  /// Why it cannot run on this machine; empty or unset if it can.
  std::function<std::string(const Machine&)> unavailable;
  /// `auto` takes the valid entry with the highest rating. An entry without one is only run by name.
  std::function<int(const Variant&, const Workload&)> rating;
};

struct SortEntry : Entry {
  Order gives = Order::binned;
  Storage storage = Storage::list;
  /// Working memory beyond the store's own, for `semipic check`.
  int extra_bytes_per_particle = 0;
  std::function<std::unique_ptr<Sort>(const Context&)> make;
  bool slides = false;  ///< `make` returns a SlidingSort
  Repeats repeats = Repeats::nowhere;
  /// Its push displaces the electrons (displacement.hpp), as the default Sort::push does.
  bool displaces = false;
  /// Its push of Storage::bins asks BinGrid::limits which particles stay, which an absorber relies on.
  bool heeds_limits = false;
  /// Its push obeys `scheme.relativistic`, as the default Sort::push does.
  bool relativistic = false;
};

struct DepositEntry : Entry {
  Order needs = Order::binned;
  bool fused = false;  ///< `make` returns a FusedDeposit, which needs Storage::bins
  /// The relative rounding of its operands, if that is coarser than the level's own types.
  double operand_epsilon = 0;
  std::function<std::unique_ptr<Deposit>(const Context&)> make;
  bool moves = false;  ///< `make` returns a MovingDeposit, which needs a sort that `slides`
  /// Along an ignorable axis it files the whole mass matrix under distance 0.
  bool folds_ignorable_axes = false;
  Repeats repeats = Repeats::nowhere;
  bool displaces = false;     ///< as for a sort; only a `fused` deposit needs it
  bool heeds_limits = false;  ///< the same
  bool relativistic = false;  ///< it obeys `scheme.relativistic`
};

/// A number under a case's `solver.options`, which belongs to the entry that declares it.
struct SolverOption {
  std::string name;
  double fallback = 0;
  double least = 0, most = 0;
  bool whole = false;

  double value_in(const SolverChoice& choice) const {
    return choice.options.contains(name) ? choice.options.at(name) : fallback;
  }
};

/// The device memory that an entry takes on a rank with this layout, for `semipic check`.
using SolveBytes =
    std::function<std::uint64_t(const Problem&, const Layout&, const Variant&, const SolverChoice&)>;

struct SolverEntry : Entry {
  /// The values of `solver.preconditioner` that it handles by itself, which `verify` tries.
  std::vector<std::string> preconditioners{"auto"};
  /// Fills in the `auto` values of the options and checks the rest, allocating nothing. Throws BadInput.
  std::function<SolverChoice(SolverChoice, const Problem&, const Variant&)> resolve;
  std::function<std::unique_ptr<Solver>(const Context&, const SolverChoice&)> make;
  /// It calls LinearOperator::precondition unless `solver.preconditioner` is "none", and so takes any of the
  /// registry's. Unless it `is_library`, its `resolve` is then shown "none" in place of their names.
  bool takes_preconditioners = false;
  std::vector<SolverOption> options;
  SolveBytes bytes;  ///< unset: as much as GMRES with Chebyshev
  /// It iterates in LinearOperator::scalar, whichever that is, and so takes any `solver.inner_precision`.
  bool takes_inner_precision = false;
  /// It is a library with choices of its own, so `auto` leaves it without our preconditioners, and in FP64.
  bool is_library = false;
};

struct PreconditionerEntry : Entry {
  /// Unset for "none". The operator outlives the result.
  std::function<std::unique_ptr<Preconditioner>(const Context&, FieldOperator&, const SolverChoice&)> make;
  std::vector<SolverOption> options;
  SolveBytes bytes;
};

struct Registry {
  std::vector<SortEntry> sorts;
  std::vector<DepositEntry> deposits;
  std::vector<SolverEntry> solvers;
  std::vector<PreconditionerEntry> preconditioners;
  std::vector<DiagnosticEntry> diagnostics;  ///< besides the types that every case file knows
};

}  // namespace semipic
