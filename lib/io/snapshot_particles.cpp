// The `particles` group of a snapshot. The lists grow as pieces arrive, so the particles are read only once.
#include <algorithm>
#include <array>
#include <cmath>

#include "lib/core/scramble.hpp"
#include "lib/io/particle_pieces.hpp"
#include "lib/io/si_units.hpp"
#include "lib/io/snapshot_parts.hpp"

namespace semipic {
namespace {

constexpr int values_per_particle = 8;

/// A periodic TSC cell reaches below 0, and rounding can put a position on or past the upper end.
Real3 position_in_box(const Grid& grid, Shape shape, const ParticleRecord& p) {
  Real3 position;
  for (int axis = 0; axis < 3; ++axis) {
    const double length = grid.length[axis];
    double x = (p.cell[axis] - cell_shift(shape) + p.offset[axis]) * grid.spacing()[axis];
    if (grid.periodic(axis) && x < 0) x += length;
    position[axis] = std::min(x, grid.periodic(axis) ? std::nextafter(length, 0.0) : length);
  }
  return position;
}

bool is_selective(const SnapshotContents& contents) {
  return contents.particle_region.is_limited() || contents.particle_energy.is_limited();
}

void drop_unwanted(std::vector<ParticleRecord>& piece, const SnapshotContents& contents,
                   const Problem& problem) {
  if (contents.particle_stride == 1 && !is_selective(contents) && contents.particle_species.empty()) return;
  const Kinematics law{problem.scheme.relativistic};
  std::vector<bool> kept;
  for (const Species& species : problem.species) kept.push_back(contents.keeps(species));
  std::erase_if(piece, [&](const ParticleRecord& p) {
    if (!kept[p.species] || detail::scramble(p.id) % contents.particle_stride != 0) return true;
    return is_selective(contents) &&
           !(contents.particle_energy.holds(law.energy(0.5, p.velocity)) &&
             contents.particle_region.holds(position_in_box(problem.grid, problem.shape, p)));
  });
  piece.shrink_to_fit();
}

void describe_record(const h5::Object& record, const std::vector<double>& dimension, double weighting_power,
                     double time_offset = 0, bool macro_weighted = false) {
  set_dimension(record, dimension);
  record.set("timeOffset", time_offset);
  record.set("macroWeighted", std::uint32_t{macro_weighted});
  record.set("weightingPower", weighting_power);
}

h5::Object create_constant(const h5::Object& parent, const std::string& name, double value, double unit,
                           hsize_t count) {
  h5::Object component = parent.create_group(name);
  component.set("value", value);
  component.set("shape", h5::Extent{count});
  component.set("unitSI", unit);
  return component;
}

/// One species' group. A real particle has the charge +-e, and so a mass of 1 / |q/m| unit masses.
class SpeciesWriter {
 public:
  SpeciesWriter(const std::string& group, const SnapshotContents& contents, const Problem& problem, int index)
      : path_(group + "/" + problem.species[index].name),
        index_(index),
        charge_to_mass_(problem.species[index].charge_to_mass),
        grid_(problem.grid),
        shape_(problem.shape),
        dt_(problem.dt),
        relativistic_(problem.scheme.relativistic),
        stride_(contents.particle_stride),
        selective_(is_selective(contents)),
        si_(contents.si()),
        charge_per_weighting_(std::copysign(1 / si_.particles_per_charge(), charge_to_mass_)) {}

  int index() const { return index_; }

  struct List {
    std::string name;
    h5::Handle (*type)();
    double unit;
  };

  std::vector<List> lists() const {
    const auto real = [] { return h5::Handle(H5Tcopy(H5T_NATIVE_DOUBLE)); };
    std::vector<List> all{{path_ + "/weighting", real, 1},
                          {path_ + "/id", [] { return h5::Handle(H5Tcopy(H5T_NATIVE_UINT64)); }, 1}};
    for (const std::string& axis : axis_labels) {
      all.push_back({path_ + "/position/" + axis, real, si_.length()});
      all.push_back({path_ + "/momentum/" + axis, real, mass() * si_.unit_mass * SiUnits::speed});
    }
    return all;
  }

  void append(h5::OutputFile& file, const std::vector<ParticleRecord>& piece) const {
    std::array<std::vector<double>, 3> position, velocity;
    std::vector<double> weighting;
    std::vector<std::uint64_t> ids;
    for (const ParticleRecord& p : piece) {
      if (p.species != index_) continue;
      const Real3 x = position_in_box(grid_, shape_, p);
      for (int axis = 0; axis < 3; ++axis) {
        position[axis].push_back(x[axis]);
        velocity[axis].push_back(p.velocity[axis]);
      }
      weighting.push_back(p.charge / charge_per_weighting_);
      ids.push_back(p.id);
    }
    const auto add = [&](const std::string& name, hid_t type, const void* values) {
      file.dataset(path_ + name).append(type, values, ids.size());
    };
    for (int axis = 0; axis < 3; ++axis) {
      add("/position/" + axis_labels[axis], H5T_NATIVE_DOUBLE, position[axis].data());
      add("/momentum/" + axis_labels[axis], H5T_NATIVE_DOUBLE, velocity[axis].data());
    }
    add("/weighting", H5T_NATIVE_DOUBLE, weighting.data());
    add("/id", H5T_NATIVE_UINT64, ids.data());
  }

  /// After the last `append`, when the count is known.
  void describe(h5::OutputFile& file) const {
    const hsize_t count = file.dataset(path_ + "/id").shape().front();
    for (const List& list : lists()) file.dataset(list.name).set("unitSI", list.unit);
    const h5::Object species = file.open(path_);
    species.set("chargeToMass", charge_to_mass_);
    species.set("macroChargePerWeighting", charge_per_weighting_);
    if (relativistic_) species.set("relativistic", std::uint32_t{1});
    species.set("particleStride", static_cast<double>(stride_));
    if (selective_) species.set("particleSelection", std::uint32_t{1});
    species.set("particleShape", shape_ == Shape::cic ? 1.0 : 2.0);
    species.set("currentDeposition", "other");
    species.set("particlePush", "other");
    species.set("particleInterpolation", "uniform");
    species.set("particleSmoothing", "none");

    for (const std::string& axis : axis_labels) {
      create_constant(species, "positionOffset/" + axis, 0, si_.length(), count);
    }
    const double sign = std::copysign(1.0, charge_to_mass_);
    describe_record(create_constant(species, "charge", sign, SiUnits::charge, count), {0, 0, 1, 1}, 1);
    describe_record(create_constant(species, "mass", mass(), si_.unit_mass, count), {0, 1}, 1);
    describe_record(species.open("position"), {1}, 0, dt_ / 2);
    describe_record(species.open("positionOffset"), {1}, 0, dt_ / 2);
    describe_record(species.open("momentum"), {1, 1, -1}, 1);
    describe_record(species.open("weighting"), {}, 1, 0, true);
    describe_record(species.open("id"), {}, 0);
    write_patch(file, count);
  }

 private:
  double mass() const { return 1 / std::abs(charge_to_mass_); }

  /// One patch covers the box, so that the file does not depend on the decomposition.
  void write_patch(h5::OutputFile& file, std::uint64_t count) const {
    const std::string patches = path_ + "/particlePatches/";
    const auto single = [&](const std::string& name, hid_t type, const auto value, double unit) {
      const h5::Object& dataset = file.create_dataset(patches + name, type, {1});
      dataset.write(type, &value, {{0}, {1}});
      dataset.set("unitSI", unit);
    };
    single("numParticles", H5T_NATIVE_UINT64, count, 1);
    single("numParticlesOffset", H5T_NATIVE_UINT64, std::uint64_t{0}, 1);
    for (int axis = 0; axis < 3; ++axis) {
      single("offset/" + axis_labels[axis], H5T_NATIVE_DOUBLE, 0.0, si_.length());
      single("extent/" + axis_labels[axis], H5T_NATIVE_DOUBLE, grid_.length[axis], si_.length());
    }
    for (const char* name : {"numParticles", "numParticlesOffset"})
      set_dimension(file.open(patches + name), {});
    for (const char* name : {"offset", "extent"}) set_dimension(file.open(patches + name), {1});
  }

  std::string path_;
  int index_;
  double charge_to_mass_;
  Grid grid_;
  Shape shape_;
  double dt_;
  bool relativistic_;
  std::uint64_t stride_;
  bool selective_;
  SiUnits si_;
  double charge_per_weighting_;
};

/// A list's last chunk is part empty, so chunks are a small share of the expected length.
hsize_t chunk_length(const SnapshotContents& contents, const Context& context, const Particles& particles,
                     const std::vector<int>& group) {
  const std::vector<std::uint64_t> sizes = context.communicator().all_gather(particles.size);
  std::uint64_t total = 0;
  for (const int rank : group) total += sizes[rank];
  const std::uint64_t expected = total / contents.particle_stride / context.problem().species.size();
  return std::clamp<hsize_t>(expected / 16 + 1, 32, hsize_t{1} << (is_selective(contents) ? 12 : 20));
}

}  // namespace

void write_particles(GatheredFile& file, const std::string& group, const SnapshotContents& contents,
                     const Context& context, const Particles& particles) {
  const auto writers = std::make_shared<std::vector<SpeciesWriter>>();
  for (int index = 0; index < static_cast<int>(context.problem().species.size()); ++index) {
    if (contents.keeps(context.problem().species[index]))
      writers->emplace_back(group, contents, context.problem(), index);
  }
  file.edit_pieces(
      [writers, chunk = chunk_length(contents, context, particles, file.group())](h5::OutputFile& root) {
        for (const SpeciesWriter& writer : *writers) {
          for (const auto& list : writer.lists()) root.create_list(list.name, list.type().id(), chunk);
        }
      });
  std::vector<std::uint64_t> counts(context.problem().species.size());
  file.stream<ParticleRecord>(
      pieces_of(particles),
      [&](std::uint64_t number) {
        std::vector<ParticleRecord> piece = download_piece(particles, number);
        drop_unwanted(piece, contents, context.problem());
        if (file.in_pieces()) {
          for (const ParticleRecord& p : piece) ++counts[p.species];
        }
        return piece;
      },
      [writers](h5::OutputFile& root, const std::vector<ParticleRecord>& piece) {
        for (const SpeciesWriter& writer : *writers) writer.append(root, piece);
      });
  for (const SpeciesWriter& writer : *writers) {
    if (!file.in_pieces()) break;
    const std::vector<std::uint64_t> starts = context.communicator().starts(counts[writer.index()]);
    for (const auto& list : writer.lists()) file.join_list(list.name, list.type, starts);
  }
  file.edit([writers](h5::OutputFile& root) {
    for (const SpeciesWriter& writer : *writers) writer.describe(root);
  });
}

double particle_bytes(const SnapshotContents& contents, const Problem& problem, double particles) {
  // What HDF5 1.10 spends on the groups, attributes and chunk indices.
  constexpr double species_overhead = 40000;
  const auto kept =
      std::ranges::count_if(problem.species, [&](const Species& one) { return contents.keeps(one); });
  return species_overhead * static_cast<double>(kept) +
         particles / static_cast<double>(contents.particle_stride) * values_per_particle * sizeof(double);
}

}  // namespace semipic
