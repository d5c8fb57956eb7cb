// Clears the moments for a deposit. Where much of the box is empty, it skips the rows of the mass matrix that
// the last deposit and its halo sum cannot have reached.
#pragma once

#include "lib/comm/context.hpp"
#include "lib/data/state.hpp"
#include "lib/exec/kernels.hpp"

namespace semipic {

class Clearing {
 public:
  /// `only_deposits` promises that nothing else adds to the mass matrix, unless `forget` is called.
  Clearing(const Context& context, const PlasmaSketch& plasma, bool only_deposits);

  void clear(Moments& moments);
  /// These particles are the ones deposited since `clear`.
  void note(const Particles& particles);
  void forget() { noted_ = false; }

 private:
  const Context& context_;
  Array<int> occupied_;  ///< by row of particle cells along x; empty if every row is cleared
  bool noted_ = false;
};

namespace detail {

struct ClearingKernels : KernelTable {
  /// Sets the entry of each row of cells whose bins hold a particle.
  virtual void mark_rows(const Particles& particles, int* occupied) const = 0;
  virtual void clear_rows(Executor& exec, Field& mass, Shape shape, const int* occupied) const = 0;
};

}  // namespace detail
}  // namespace semipic
