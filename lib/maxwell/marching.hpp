// The operator's kernels for a GPU that holds the whole mesh, with x and y not flat. They find the images in
// walls themselves, so they need no ghosts and no launches to fill them. Each marches along an axis and
// passes values between threads, so that it reads a value from memory little more than once.
#pragma once

#include "lib/exec/kernels.hpp"
#include "lib/maxwell/coefficients.hpp"
#include "lib/maxwell/mesh.hpp"

namespace semipic {

struct CheapOperator;
struct ChebyshevStep;

namespace detail {

// Planes may have either layout unless it is said otherwise, but all of one call have one type.

struct MarchingFilter : KernelTable {
  static constexpr int most_passes = 3, most_flat_passes = 6;

  /// Smooths the first `planes` components within `sweep.box`. `from` counts as zero outside `sweep.plasma`.
  virtual void smooth(Executor& exec, const Sweep& sweep, const Smoothing& smoothing, int planes, Planes from,
                      Planes to) const = 0;
};

struct MarchingMass : KernelTable {
  /// Writes the rows that `sweep.box` needs, to each of the two that is in `fours` and has data.
  virtual void pack(Executor& exec, const Sweep& sweep, const Field& mass, const PackedMass& full,
                    const PackedMass& narrow) const = 0;
  /// current = M e within `sweep.box`, for a matrix that is not in `planes`.
  virtual void respond(Executor& exec, const Sweep& sweep, const PackedMass& mass, Planes e,
                       Planes current) const = 0;
  /// y = x + h^2 C'C x + 4 pi h M x within `sweep.box`, in FP32 and without ghosts.
  virtual void apply(Executor& exec, const Sweep& sweep, const Coefficients& coefficients,
                     const PackedMass& mass, Planes x, Planes y) const = 0;
};

struct MarchingCurls : KernelTable {
  /// y = x + h^2 C'C x + 4 pi h current, where `current` counts as zero outside `sweep.plasma`. x and y have
  /// no ghosts.
  virtual void finish(Executor& exec, const Sweep& sweep, const Coefficients& coefficients, Planes current,
                      Planes x, Planes y) const = 0;
  /// ChebyshevKernels::step, on planes without ghosts. The first iterate, `first_gain` r / bound, is never
  /// stored: it is `z` if that has no data, and otherwise `previous` if that has none.
  virtual void chebyshev_step(Executor& exec, const Sweep& sweep, const CheapOperator& p,
                              const ChebyshevStep& step, float first_gain) const = 0;
};

constexpr int pieces(int length, int piece) { return (length + piece - 1) / piece; }

/// A block looks up the planes of its march in a table, which has room for this many and those around them.
inline constexpr int longest_march = 112;

/// How far each of `columns` blocks should march along `length`. A march takes `lead` more steps to begin,
/// and a processor that holds fewer than `enough` blocks waits for memory.
inline int stretch_of_march(const Executor& exec, int columns, int length, int lead, int enough) {
  constexpr int most_blocks = 24;
  int best = length;
  int least_cost = 1 << 30;
  for (int blocks = 1; blocks <= most_blocks; ++blocks) {
    const int stretches = std::max(pieces(length, longest_march), blocks * exec.processors() / columns);
    const int stretch = pieces(length, stretches);
    const int held = pieces(columns * pieces(length, stretch), exec.processors());
    const int cost = (stretch + lead) * std::max(held, enough);
    if (cost < least_cost) least_cost = cost, best = stretch;
  }
  return best;
}

}  // namespace detail
}  // namespace semipic
