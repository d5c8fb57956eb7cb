// Makes the particles of one species, a box of cells at a time.
#pragma once

#include <vector>

#include "lib/exec/array.hpp"
#include "lib/load/cell_profile.hpp"
#include "lib/load/load_kernels.hpp"
#include "lib/load/magnetic_profile.hpp"

namespace semipic {

/// A listed species' particles in the whole box, after the first half step.
std::vector<ParticleRecord> listed_records(const Case& setup, int species);

class SpeciesLoader {
 public:
  SpeciesLoader(const Case& setup, int species, Executor& exec);

  /// Writes the particles that start in `cells`, after the first half step, and returns their number.
  /// `records` is in the executor's memory, with room for `particles_per_cell` in each cell.
  std::size_t generate(const CellRange& cells, ParticleRecord* records);

 private:
  /// The samples of one box, in the order of LocalPlasma.
  struct Sampled {
    Int3 first;
    std::vector<CellProfile> formulas;
    std::array<Samples, 3> flow;

    const Samples& operator[](int entry) const;
  };

  Sampled sample(const CellRange& cells) const;
  PlasmaView upload(const Sampled& sampled);
  std::size_t fill_smooth(const PlasmaView& plasma, const std::vector<Int3>& cells, ParticleRecord* records);
  /// Evaluates the formulas of each cell's `entries` at its particles, and drops those with no density.
  std::size_t fill_rough(const PlasmaView& plasma, const std::vector<Int3>& cells,
                         const std::vector<std::uint32_t>& entries, ParticleRecord* records);
  void compile_formulas();

  Executor* exec_;
  Grid grid_;
  std::array<const Formula*, LocalPlasma::programs> formulas_;
  Flow flow_;
  ParticleRecipe recipe_;
  Array<Real3> device_quiet_;
  Array<double> device_samples_;
  Array<Int3> device_cells_;
  RoughCells rough_{};
  Array<formula::Instruction> code_;
  Array<double> stacks_;
  Array<BadValue> bad_;
  std::string name_;
  bool has_velocity_ = false;
  Array<int> too_fast_;  ///< empty without relativity
  Array<std::uint32_t> entries_, places_;
};

}  // namespace semipic
