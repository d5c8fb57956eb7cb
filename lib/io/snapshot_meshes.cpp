// The `meshes` group of a snapshot: E, B, and each species' moments, as [x][y][z] datasets.
#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "lib/core/box.hpp"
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

/// Viewers know only scalars and vectors, so each component of the pressure is a record.
std::vector<MeshRecord> moment_records(const std::string& species, const SiUnits& si, bool relativistic) {
  std::vector<MeshRecord> records{{"rho_" + species, {}, {-3, 0, 1, 1}, si.charge_density()},
                                  {"J_" + species, axis_labels, {-2, 0, 0, 1}, si.current_density()}};
  for (const char* name : {"Pxx_", "Pxy_", "Pxz_", "Pyy_", "Pyz_", "Pzz_"}) {
    records.push_back({name + species, {}, {-1, 1, -2}, si.pressure()});
  }
  if (relativistic)
    records.push_back({"momentum_" + species, axis_labels, {-2, 1, -1}, si.pressure() / SiUnits::speed});
  return records;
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

  void write(const Field& field, const std::vector<MeshRecord>& records) const {
    const HostField box = field.download();
    int plane = 0;
    for (const MeshRecord& record : records) {
      const std::string path = group + "/" + record.name;
      std::vector<std::string> datasets;
      for (const std::string& component : record.components) datasets.push_back(path + "/" + component);
      if (datasets.empty()) datasets.push_back(path);
      const int planes = static_cast<int>(datasets.size());
      file.write_field(datasets, strided(grid.points(field.location()), stride),
                       sample(box, plane, planes, stride));
      describe(path, datasets, record, place_in_cell(field.location()));
      plane += planes;
    }
  }

  void describe(const std::string& path, const std::vector<std::string>& datasets, const MeshRecord& record,
                double place) const {
    std::vector<double> spacing, position;
    for (int axis = 0; axis < 3; ++axis) {
      spacing.push_back(grid.spacing()[axis] * stride[axis]);
      position.push_back(place / stride[axis]);
    }
    file.edit([=, grid_unit = length_unit](h5::OutputFile& root) {
      const h5::Object mesh = root.open(path);
      mesh.set("geometry", "cartesian");
      mesh.set("dataOrder", "C");
      mesh.set("axisLabels", axis_labels);
      mesh.set("gridSpacing", spacing);
      mesh.set("gridGlobalOffset", std::vector<double>(3));
      mesh.set("gridUnitSI", grid_unit);
      mesh.set("fieldSmoothing", "none");
      mesh.set("timeOffset", 0.0);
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
  const SiUnits si{contents.reference_density};
  const MeshWriter writer{file, group, problem.grid, contents.field_stride, si.length()};
  writer.write(fields.e, {{"E", axis_labels, {1, 1, -3, -1}, si.electric()}});
  writer.write(fields.b, {{"B", axis_labels, {0, 1, -2, -1}, si.magnetic()}});
  if (fields.b_external.planes() > 0)
    writer.write(fields.b_external, {{"B_external", axis_labels, {0, 1, -2, -1}, si.magnetic()}});
  if (!contents.species_moments) return;
  for (int species = 0; species < static_cast<int>(problem.species.size()); ++species) {
    writer.write(moments(species),
                 moment_records(problem.species[species].name, si, problem.scheme.relativistic));
  }
}

double mesh_bytes(const SnapshotContents& contents, const Problem& problem) {
  // What HDF5 1.10 spends on the groups and attributes.
  constexpr double field_overhead = 7500;
  constexpr double species_overhead = 12000;
  const auto nodes = static_cast<double>(product(strided(problem.grid.nodes(), contents.field_stride)));
  const auto cells = static_cast<double>(product(strided(problem.grid.cells, contents.field_stride)));
  const double species = contents.species_moments ? static_cast<double>(problem.species.size()) : 0;
  return field_overhead + 3 * ((problem.outside.b_external.zero() ? 1 : 2) * nodes + cells) * sizeof(double) +
         species * (problem.scheme.relativistic ? 1.3 : 1) * (species_overhead + 10 * nodes * sizeof(double));
}

}  // namespace semipic
