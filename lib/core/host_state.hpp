// Plain FP64 data on the host: the reference's state, and what the backends exchange with files and tests.
#pragma once

#include <cstddef>
#include <vector>

#include "lib/core/ledger.hpp"
#include "lib/core/particle_record.hpp"

namespace semipic {

/// A box of a global field, stored [component][x][y][z] with z fastest, as in the snapshots.
struct HostField {
  Int3 first;  ///< global index of the box's low corner
  Int3 extent;
  int components = 0;
  std::vector<double> values;

  HostField() = default;
  HostField(Int3 box_extent, int component_count, Int3 box_first = {})
      : first(box_first),
        extent(box_extent),
        components(component_count),
        values(static_cast<std::size_t>(product(box_extent)) * component_count) {}

  /// `point` is a global index.
  std::size_t index(int component, Int3 point) const {
    const Int3 p = point - first;
    return ((static_cast<std::size_t>(component) * extent.x + p.x) * extent.y + p.y) * extent.z + p.z;
  }
  double& operator()(int component, Int3 point) { return values[index(component, point)]; }
  double operator()(int component, Int3 point) const { return values[index(component, point)]; }
};

/// Everything that step n starts from.
struct HostState {
  HostField e;                            ///< E(n) on the nodes
  HostField b;                            ///< B(n) on the cell centres
  std::vector<ParticleRecord> particles;  ///< x(n + 1/2) and v(n)
};

/// Sums over the whole box, on every rank.
struct Totals {
  double energy_electric = 0;
  double energy_magnetic = 0;
  std::vector<double> energy_kinetic;  ///< by species
  std::uint64_t particles = 0;
  double gauss_residual = 0;  ///< rms of div E - 4 pi rho over the cell centres
  Ledger ledger;              ///< since step 0; zeros in a closed run

  double energy_total() const {
    double sum = energy_electric + energy_magnetic;
    for (const double kinetic : energy_kinetic) sum += kinetic;
    return sum;
  }
  /// What the step conserves: the energy, less what the ledger has booked.
  double energy_balance() const { return energy_total() - ledger.total(); }
};

struct SolveReport {
  enum class Outcome {
    converged,
    round_off,     ///< stalled above the tolerance but at round-off, which counts as convergence
    not_converged  ///< out of iterations, stalled above round-off, or not finite
  };
  Outcome outcome = Outcome::converged;
  int iterations = 0;
  double residual = 0;  ///< true relative residual, in FP64

  /// Why it did not converge.
  enum class Trouble { none, out_of_iterations, stalled, broke_down };
  Trouble trouble = Trouble::none;
  int products = 0;    ///< applications of the operator, those for true residuals too
  int reductions = 0;  ///< sums over the whole box, as far as the solver counts its own
  int rounds = 0;
  double energy_factor = 1;      ///< by which `exact_energy` scaled E
  bool switched_solver = false;  ///< as SolverChoice::may_switch allows
  bool widened = false;          ///< as SolverChoice::may_widen allows

  /// The first of each round has the true residual, and the others the solver's estimate.
  struct Sample {
    int round, iteration, products;
    double residual, seconds;
  };
  std::vector<Sample> history;  ///< with SolverChoice::keeps_history
};

}  // namespace semipic
