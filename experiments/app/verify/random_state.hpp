// Seeded states that are hard on a kernel: ragged cells, particles on cell faces, and rough fields.
#pragma once

#include <cstdint>
#include <random>
#include <vector>

#include "lib/core/host_state.hpp"

namespace semipic::verify {

/// The same numbers with every standard library.
class Random {
 public:
  explicit Random(std::uint64_t seed) : engine_(seed) {}

  /// In [low, high).
  double uniform(double low, double high) { return low + (high - low) * 0x1p-53 * double(engine_() >> 11); }
  /// In [0, count).
  int below(int count) { return static_cast<int>(engine_() % count); }
  Real3 vector(double largest) {
    return {uniform(-largest, largest), uniform(-largest, largest), uniform(-largest, largest)};
  }
  HostField field(Int3 extent, double largest);

 private:
  std::mt19937_64 engine_;
};

struct Recipe {
  int most_per_cell = 4;    ///< of each species; a quarter of the cells are empty
  std::vector<int> crowds;  ///< each fills one more cell with exactly this many particles of one species
  int empty_species = -1;
  double travel = 0.4;       ///< cells per step along each axis, at most
  double fast_travel = 0.4;  ///< the same for one particle in 16
  double e_field = 0.05;     ///< the largest component
  double b_field = 1;
  std::uint64_t seed = 1;
  Int3 first_cell, end_cell{1 << 30, 1 << 30, 1 << 30};  ///< the box that holds the plasma
};

/// The density is near 1 in every cell that is not empty. Ids straddle 2^32, and the order is shuffled.
HostState random_state(const Problem& problem, const Recipe& recipe);

/// Rounded to values that every precision level stores exactly.
HostState rounded_to_single(HostState state);

}  // namespace semipic::verify
