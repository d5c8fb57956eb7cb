// Writes one step as an openPMD 1.1.0 file with the ED-PIC extension, the same on any number of ranks.
#pragma once

#include <functional>

#include "lib/comm/context.hpp"
#include "lib/data/state.hpp"
#include "lib/io/files.hpp"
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
};

/// One species' ten nodal planes: charge density, current, and pressure xx, xy, xz, yy, yz, zz. Collective.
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
