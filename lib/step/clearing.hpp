// Clears the moments for a deposit. It skips the parts of the mass matrix that the last deposit and its halo
// sum cannot have reached: the rows of a box that is mostly empty, and the kinds that a flat one has no use
// for.
#pragma once

#include "lib/exec/kernels.hpp"
#include "lib/registry/resolve.hpp"

namespace semipic {

class Clearing {
 public:
  /// A plan's stages may add to the mass matrix anywhere. Anything else that does must call `forget`.
  Clearing(const Context& context, const Plan& plan);

  void clear(Moments& moments);
  /// These particles are the ones deposited since `clear`.
  void note(const Particles& particles);
  void forget() { noted_ = false; }

 private:
  const Context& context_;
  Array<int> occupied_;             ///< by row of particle cells along x; empty if every row is cleared
  std::uint32_t used_kinds_ = ~0U;  ///< a bit for each
  bool noted_ = false;
};

namespace detail {

struct ClearingKernels : KernelTable {
  /// Sets the entry of each row of cells whose bins hold a particle.
  virtual void mark_rows(const Particles& particles, int* occupied) const = 0;
  virtual void clear_rows(Executor& exec, Field& mass, Shape shape, std::uint32_t kinds,
                          const int* occupied) const = 0;
};

}  // namespace detail
}  // namespace semipic
