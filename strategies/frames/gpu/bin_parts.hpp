// Where a few cells hold very many particles, one warp for each would leave most of a GPU idle. Their bins
// are then cut in 2^bits parts, which a kernel takes for the bins of as many cells: part p of cell c is its
// cell (c << bits) + p.
#pragma once

#include "lib/data/particles.hpp"

namespace semipic {

class BinParts {
 public:
  /// Cuts nothing.
  BinParts() = default;
  /// Cuts the selected particles, if their cells are few and long. The lists last until the next cut.
  BinParts(Executor& exec, const Particles& particles, const Selection& selection);

  /// What `bits` would be after that cut.
  static int bits_for(const Executor& exec, const Particles& particles, const Selection& selection);

  int bits() const { return bits_; }
  // By part and species.
  const Slot* begin() const { return begin_; }
  Slot* count() const { return count_; }
  double* energy() const { return energy_; }  ///< starts as zeros

  /// After a push has shortened the parts: closes the gaps between them, and sets the bins' counts and
  /// energies.
  void join(Particles& particles) const;

 private:
  int bits_ = 0;
  double* energy_ = nullptr;
  Slot *begin_ = nullptr, *count_ = nullptr, *before_ = nullptr;
};

}  // namespace semipic
