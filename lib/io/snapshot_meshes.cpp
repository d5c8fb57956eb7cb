// The `meshes` group of a snapshot: E, B, and each species' moments, as [x][y][z] datasets.
#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "lib/core/box.hpp"
#include "lib/diagnostics/species_moments.hpp"
#include "lib/io/si_units.hpp"
#include "lib/io/snapshot_parts.hpp"

namespace semipic {
namespace {

/// Some consecutive planes of a field, as one openPMD record.
struct MeshRecord {
  std::string name;
  std::vector<std::string> components;  ///< none for a scalar
  std::vector<double> dimension;
  double unit = 1;
};

/// How many of the points 0 .. n - 1 are multiples of the stride.
Int3 strided(Int3 n, Int3 stride) {
  for (int axis = 0; axis < 3; ++axis) n[axis] = n[axis] == 0 ? 0 : (n[axis] - 1) / stride[axis] + 1;
  return n;
}

/// Some components of a box, at the global points that are multiples of the stride.
HostField sample(const HostField& box, int first_component, int components, Int3 stride) {
  const Int3 first = strided(box.first, stride);
  const Int3 end = strided(box.first + box.extent, stride);
  HostField kept(end - first, components, first);
  for (int c = 0; c < components; ++c) {
    for_each_point(first, end, [&](Int3 p) {
      kept(c, p) = box(first_component + c, {p.x * stride.x, p.y * stride.y, p.z * stride.z});
    });
  }
  return kept;
}

MeshRecord current_record(const std::string& name, const SiUnits& si) {
  return {name, axis_labels, {-2, 0, 0, 1}, si.current_density()};
}

MeshRecord power_record(const std::string& name, const SiUnits& si) {
  return {name, {}, {-1, 1, -3}, si.pressure() / si.time()};
}

/// Each with its first plane. Viewers know only scalars and vectors, so each component of the pressure is a
/// record.
std::vector<std::pair<int, MeshRecord>> moment_records(const std::string& species,
                                                       const SnapshotContents& contents, bool relativistic) {
  const SiUnits si = contents.si();
  std::vector<std::pair<int, MeshRecord>> records;
  const auto add = [&](bool wanted, int plane, MeshRecord record) {
    if (wanted) records.emplace_back(plane, std::move(record));
  };
  const bool usual = contents.species_moments;
  add(usual, moment_plane::density, {"rho_" + species, {}, {-3, 0, 1, 1}, si.charge_density()});
  add(usual, moment_plane::current, current_record("J_" + species, si));
  int pair = moment_plane::pressure;
  for (const char* name : {"Pxx_", "Pxy_", "Pxz_", "Pyy_", "Pyz_", "Pzz_"})
    add(usual, pair++, {name + species, {}, {-1, 1, -2}, si.pressure()});
  add(usual && relativistic, moment_plane::momentum,
      {"momentum_" + species, axis_labels, {-2, 1, -1}, si.pressure() / SiUnits::speed});
  add(contents.heat_flux, moment_plane::heat_flux,
      {"heat_flux_" + species, axis_labels, {0, 1, -3}, si.pressure() * SiUnits::speed});
  add(usual && contents.j_dot_e, moment_plane::j_dot_e, power_record("JdotE_" + species, si));
  return records;
}

/// Adds some components of a box to a total, which may be empty at first.
void add_planes(HostField& total, const HostField& box, int first, int count) {
  if (total.components == 0) total = {box.extent, count, box.first};
  const double* values = box.values.data() + first * product(box.extent);
  for (double& value : total.values) value += *values++;
}

/// openPMD has one word for all the species.
const char* particle_boundary_name(Boundary end, const std::vector<Species>& species) {
  const auto rule = [&](const Species& one) { return detail::particle_boundary(end, one.at_walls); };
  const detail::ParticleBoundary first = rule(species.empty() ? Species{} : species.front());
  if (std::ranges::any_of(species, [&](const Species& one) { return rule(one) != first; })) return "other";
  return std::array{"periodic", "reflecting", "absorbing"}[static_cast<int>(first)];
}

void describe_solver(const h5::Object& meshes, const Problem& problem) {
  std::vector<std::string> fields, particles, parameters;
  for (const auto& ends : problem.grid.boundaries) {
    for (const Boundary end : ends) {
      particles.emplace_back(particle_boundary_name(end, problem.species));
      fields.emplace_back(detail::field_boundary(end).openpmd);
      parameters.emplace_back(name_of(end));
    }
  }
  meshes.set("fieldSolver", "other");
  meshes.set("fieldSolverParameters", fmt::format("ECSIM;theta={}", problem.theta));
  meshes.set("fieldBoundary", fields);
  meshes.set("fieldBoundaryParameters", parameters);
  meshes.set("particleBoundary", particles);
  if (std::ranges::count(particles, "other") > 0) {
    meshes.set("particleBoundaryParameters", std::vector<std::string>(particles.size(), "by species"));
  }
  meshes.set("chargeCorrection", problem.scheme.displaces() ? "other" : "none");
  if (problem.scheme.displaces()) meshes.set("chargeCorrectionParameters", "period=1;electrons=displaced");
  const Smoothing& smoothing = problem.smoothing;
  meshes.set("currentSmoothing", smoothing.passes > 0 ? "other" : "none");
  if (smoothing.passes > 0) {
    meshes.set("currentSmoothingParameters",
               fmt::format("stencil={};numPasses={};alpha={}", smoothing.stencil, smoothing.passes,
                           smoothing.alpha));
  }
}

struct MeshWriter {
  GatheredFile& file;
  std::string group;
  Grid grid;
  Int3 stride;
  double length_unit;
  double time_offset;

  void write(const Field& field, const MeshRecord& record) const {
    write(field.download(), field.location(), 0, record);
  }

  void write(const HostField& box, Location location, int plane, const MeshRecord& record) const {
    const std::string path = group + "/" + record.name;
    std::vector<std::string> datasets;
    for (const std::string& component : record.components) datasets.push_back(path + "/" + component);
    if (datasets.empty()) datasets.push_back(path);
    file.write_field(datasets, strided(grid.points(location), stride),
                     sample(box, plane, static_cast<int>(datasets.size()), stride));
    describe(path, datasets, record, place_in_cell(location));
  }

  void describe(const std::string& path, const std::vector<std::string>& datasets, const MeshRecord& record,
                double place) const {
    std::vector<double> spacing, position;
    for (int axis = 0; axis < 3; ++axis) {
      spacing.push_back(grid.spacing()[axis] * stride[axis]);
      position.push_back(place / stride[axis]);
    }
    file.edit([=, grid_unit = length_unit, offset = time_offset](h5::OutputFile& root) {
      const h5::Object mesh = root.open(path);
      mesh.set("geometry", "cartesian");
      mesh.set("dataOrder", "C");
      mesh.set("axisLabels", axis_labels);
      mesh.set("gridSpacing", spacing);
      mesh.set("gridGlobalOffset", std::vector<double>(3));
      mesh.set("gridUnitSI", grid_unit);
      mesh.set("fieldSmoothing", "none");
      mesh.set("timeOffset", offset);
      set_dimension(mesh, record.dimension);
      for (const std::string& name : datasets) {
        root.dataset(name).set("unitSI", record.unit);
        root.dataset(name).set("position", position);
      }
    });
  }
};

}  // namespace

void write_meshes(GatheredFile& file, const std::string& group, const SnapshotContents& contents,
                  const Problem& problem, const Fields& fields, const SpeciesMoments& moments) {
  file.edit([group, problem](h5::OutputFile& root) { describe_solver(root.create_group(group), problem); });
  const SiUnits si = contents.si();
  const bool averaged = contents.averaged_steps > 1;
  const MeshWriter writer{file,         group,
                          problem.grid, contents.field_stride,
                          si.length(),  (1 - contents.averaged_steps) * problem.dt / 2};
  writer.write(averaged ? *contents.mean_e : fields.e, {"E", axis_labels, {1, 1, -3, -1}, si.electric()});
  writer.write(averaged ? *contents.mean_b : fields.b, {"B", axis_labels, {0, 1, -2, -1}, si.magnetic()});
  if (fields.b_external.planes() > 0)
    writer.write(fields.b_external, {"B_external", axis_labels, {0, 1, -2, -1}, si.magnetic()});
  if (!contents.needs_moments() || problem.species.empty()) return;
  HostField current, power;
  for (int species = 0; species < static_cast<int>(problem.species.size()); ++species) {
    const HostField box = moments(species).download();
    for (const auto& [plane, record] :
         moment_records(problem.species[species].name, contents, problem.scheme.relativistic))
      writer.write(box, Location::node, plane, record);
    if (contents.total_current) add_planes(current, box, moment_plane::current, 3);
    if (contents.j_dot_e) add_planes(power, box, moment_plane::j_dot_e, 1);
  }
  if (contents.total_current) writer.write(current, Location::node, 0, current_record("J", si));
  if (contents.j_dot_e) writer.write(power, Location::node, 0, power_record("JdotE", si));
}

double mesh_bytes(const SnapshotContents& contents, const Problem& problem) {
  // What HDF5 1.10 spends on the groups and attributes.
  constexpr double field_overhead = 7500;
  constexpr double plane_overhead = 1200;
  const auto nodes = static_cast<double>(product(strided(problem.grid.nodes(), contents.field_stride)));
  const auto cells = static_cast<double>(product(strided(problem.grid.cells, contents.field_stride)));
  std::size_t planes = (contents.total_current ? 3 : 0) + (contents.j_dot_e ? 1 : 0);
  for (const auto& [plane, record] : moment_records("", contents, problem.scheme.relativistic))
    planes += problem.species.size() * std::max<std::size_t>(record.components.size(), 1);
  return field_overhead + 3 * ((problem.outside.b_external.zero() ? 1 : 2) * nodes + cells) * sizeof(double) +
         static_cast<double>(planes) * (plane_overhead + nodes * sizeof(double));
}

}  // namespace semipic
