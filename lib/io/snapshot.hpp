// Writes one step as an openPMD 1.1.0 file with the ED-PIC extension, the same on any number of ranks.
#pragma once

#include <algorithm>
#include <functional>

#include "lib/comm/context.hpp"
#include "lib/core/region.hpp"
#include "lib/data/state.hpp"
#include "lib/io/files.hpp"
#include "lib/io/si_units.hpp"
#include "lib/io/writers.hpp"

namespace semipic {

/// What a snapshot holds.
struct SnapshotContents {
  bool fields = false;
  bool species_moments = false;
  bool particles = false;
  Int3 field_stride{1, 1, 1};
  /// About one particle in so many is kept, chosen by its id, so the same ones are kept at every step.
  std::uint64_t particle_stride = 1;
  double reference_density = 1e6;  ///< per cubic metre; it sets only the SI units and `weighting`
  std::string software_version;
  double unit_mass = SiUnits::mass;

  // The last two need all the planes of `moment_plane`.
  bool total_current = false, j_dot_e = false, heat_flux = false;
  /// Above 1, the meshes are means, and `mean_e` and `mean_b` stand for the state's.
  int averaged_steps = 1;
  const Field *mean_e = nullptr, *mean_b = nullptr;

  std::vector<std::string> particle_species;  ///< empty is all
  BoxRegion particle_region;
  ValueRange particle_energy;

  SiUnits si() const { return {reference_density, unit_mass}; }
  bool needs_moments() const { return species_moments || total_current || needs_all_moments(); }
  bool needs_all_moments() const { return j_dot_e || heat_flux; }
  bool keeps(const Species& species) const {
    return particle_species.empty() || std::ranges::count(particle_species, species.name) > 0;
  }
};

/// One species' nodal planes, as in lib/diagnostics/species_moments.hpp. Collective.
using SpeciesMoments = std::function<Field(int species)>;

inline FileSeries snapshot_series(const Path& run_folder) { return {run_folder / "openpmd", "data_"}; }

/// Collective. The state may change as soon as this returns; the writers complete the file.
void write_snapshot(const FileSeries& series, const SnapshotContents& contents, const Context& context,
                    const State& state, const SpeciesMoments& moments, Writers& writers);
/// The same through rank 0 alone.
void write_snapshot(const FileSeries& series, const SnapshotContents& contents, const Context& context,
                    const State& state, const SpeciesMoments& moments, WriteQueue& queue);

/// The size of such a file, for a run of `particles` in all.
double snapshot_bytes(const SnapshotContents& contents, const Problem& problem, double particles);

}  // namespace semipic
