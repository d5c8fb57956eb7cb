// Strays are the particles that lay in another cell, or beyond a wall, half a step before their stored
// positions. Output moments take them as records, since their cells may belong to any rank.
#pragma once

#include "lib/data/field.hpp"
#include "lib/data/particles.hpp"
#include "lib/exec/kernels.hpp"

namespace semipic::detail {

/// `back` is dt / (2 dx) along each axis.
struct StrayKernels : KernelTable {
  /// Splits a species into stretches, and gives the number of strays before each, and then that of them all.
  virtual Array<Slot> count(Executor& exec, const Particles& particles, int species, Real3 back) const = 0;
  /// Writes the strays of stretches [first, end) as they were at x(n). `places` is from `count`.
  virtual void collect(Executor& exec, const Particles& particles, int species, Real3 back,
                       const Slot* places, std::size_t first, std::size_t end,
                       ParticleRecord* records) const = 0;
  /// Adds the sums of SpeciesMomentKernels::deposit for the records in this rank's box. The CPU always adds
  /// them `in_order`.
  virtual void deposit(Executor& exec, const BinGrid& grid, RecordSpan records, bool in_order, double volume,
                       Field& moments) const = 0;
};

}  // namespace semipic::detail
