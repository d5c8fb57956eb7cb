// The two halves of a snapshot, for snapshot.cpp. `group` is the path of the half's group in the file.
#pragma once

#include "lib/core/names.hpp"
#include "lib/io/gathered_file.hpp"
#include "lib/io/snapshot.hpp"

namespace semipic {

inline const std::vector<std::string> axis_labels(axis_names.begin(), axis_names.end());

/// Sets `unitDimension` from the leading powers of length, mass, time and current.
inline void set_dimension(const h5::Object& record, std::vector<double> powers) {
  powers.resize(7);
  record.set("unitDimension", powers);
}

void write_meshes(GatheredFile& file, const std::string& group, const SnapshotContents& contents,
                  const Problem& problem, const Fields& fields, const SpeciesMoments& moments);
double mesh_bytes(const SnapshotContents& contents, const Problem& problem);

void write_particles(GatheredFile& file, const std::string& group, const SnapshotContents& contents,
                     const Context& context, const Particles& particles);
double particle_bytes(const SnapshotContents& contents, const Problem& problem, double particles);

}  // namespace semipic
