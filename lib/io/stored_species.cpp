#include "lib/io/stored_species.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "lib/core/names.hpp"
#include "lib/physics/mover.hpp"

namespace semipic {
namespace {

/// In box lengths. It admits a position on a wall that was stored in FP32.
constexpr double wall_tolerance = 1e-6;

bool is_finite(const Real3& v) { return std::isfinite(v.x) && std::isfinite(v.y) && std::isfinite(v.z); }

}  // namespace

StoredSpecies::StoredSpecies(const OpenPmdReader& file, const Problem& problem, int index, Real3 origin,
                             std::uint64_t first_id)
    : file_(file),
      problem_(problem),
      index_(index),
      group_(file.species(problem.species[index].name)),
      origin_(origin),
      first_id_(first_id) {
  has_gamma_ = !file.is_semipics() || group_.has_attribute("relativistic");
  for (const char* record : {"position", "momentum", "weighting"}) {
    if (!group_.has(record)) refuse(fmt::format("without the record {}", record));
  }
  if (group_.has_attribute("particleStride") && group_.number("particleStride") != 1) {
    refuse("only in part, since it was written with output.particle_stride");
  }
  if (group_.has_attribute("particleSelection"))
    refuse("only in part, since it was written with output.particle_region or output.particle_energy");
  const h5::Extent shape = RecordComponent(group_.open("weighting"), 1).shape();
  size_ = shape.empty() ? 0 : shape.front();
  time_to_go_ = problem.dt / 2 -
                (file.time_offset(group_.open("position")) - file.time_offset(group_.open("momentum")));

  const SiUnits& si = file.units();
  const double charge_to_mass = problem.species[index].charge_to_mass;
  charge_ = column("charge", "", SiUnits::charge, std::copysign(1.0, charge_to_mass));
  mass_ = column("mass", "", si.unit_mass, 1 / std::abs(charge_to_mass));
  for (int axis = 0; axis < 3; ++axis) {
    const std::string name(axis_names[axis]);
    position_[axis] = column("position", name, si.length(), origin[axis] + problem.grid.length[axis] / 2);
    offset_[axis] = column("positionOffset", name, si.length(), 0);
    momentum_[axis] = column("momentum", name, si.unit_mass * SiUnits::speed, 0);
    if (!position_[axis].stored && problem.grid.cells[axis] > 1) refuse("without position/" + name);
    if (!momentum_[axis].stored) {
      warnings_.push_back(fmt::format("initial_state has no momentum/{0} for {1}, so v_{0} is 0", name,
                                      problem.species[index].name));
    }
  }
  weighting_.stored = column("weighting", "", 1, 0).stored;
  weighting_unit_ = weighting_unit();
}

/// A program with fewer dimensions counts particles per metre, or per square metre, of the axes that it
/// lacks.
double StoredSpecies::weighting_unit() const {
  const h5::Object weighting = group_.open("weighting");
  const double power = weighting.has_attribute("unitDimension") ? weighting.number("unitDimension") : 0;
  if (power == 0) return 1;
  double unit = 1;
  int lacking = 0;
  for (int axis = 0; axis < 3; ++axis) {
    const auto& stored = position_[axis].stored;
    if (problem_.grid.cells[axis] > 1 || (stored && stored->object().is_dataset())) continue;
    unit /= problem_.grid.length[axis] * file_.units().length();
    ++lacking;
  }
  if (lacking != -power)
    refuse(
        fmt::format("with a weighting in m^{}, but {} axes have one cell and no positions", power, lacking));
  return unit;
}

void StoredSpecies::doubt(double charge_to_mass, double speed) const {
  constexpr double mass_tolerance = 1e-3;
  // Another program's momentum is gamma m v, which at this speed is 4% more than m v.
  constexpr double relativistic_speed = 0.3;
  const Species& species = problem_.species[index_];
  if (doubts_[0].empty() && mass_.stored &&
      std::abs(charge_to_mass / species.charge_to_mass - 1) > mass_tolerance) {
    doubts_[0] = fmt::format(
        "initial_state gives {} a charge_to_mass of {:.6g}, but the case's {:.6g} is used, with the file's "
        "velocities and charges",
        species.name, charge_to_mass, species.charge_to_mass);
  }
  const bool relativistic = problem_.scheme.relativistic;
  const double limit = relativistic != has_gamma_ ? relativistic_speed : relativistic ? HUGE_VAL : 1;
  if (doubts_[1].empty() && speed > limit) {
    doubts_[1] =
        fmt::format("initial_state gives a particle of {} a momentum of {:.3g} mc; {}", species.name, speed,
                    relativistic ? "that was its speed in a classical run, but this one takes it for gamma v"
                                 : "the run is not relativistic, and takes that for its speed");
  }
}

StoredSpecies::Column StoredSpecies::column(const std::string& record, const std::string& component,
                                            double unit, double fallback) const {
  if (!group_.has(record)) return {{}, fallback};
  const h5::Object parent = group_.open(record);
  if (!component.empty() && !parent.has(component)) return {{}, fallback};
  Column found{RecordComponent(component.empty() ? group_.open(record) : parent.open(component), unit)};
  if (found.stored->shape() != h5::Extent{size_})
    refuse(fmt::format("with {} of another length than weighting", record));
  if (parent.has_attribute("macroWeighted") && parent.number("macroWeighted") != 0) {
    found.weighting_power = parent.number("weightingPower");
  }
  return found;
}

std::vector<double> StoredSpecies::Column::read(const h5::Slab& slab,
                                                const std::vector<double>& weighting) const {
  std::vector<double> values = stored ? stored->read(slab) : std::vector(slab.count.front(), fallback);
  if (weighting_power == 0) return values;
  for (std::size_t i = 0; i < values.size(); ++i) values[i] /= std::pow(weighting[i], weighting_power);
  return values;
}

std::vector<ParticleRecord> StoredSpecies::read(std::uint64_t first, std::uint64_t count) const {
  const h5::Slab slab{{first}, {count}};
  const std::vector<double> weighting = weighting_.read(slab, {});
  const std::vector<double> charge = charge_.read(slab, weighting);
  const std::vector<double> mass = mass_.read(slab, weighting);
  std::vector<std::uint64_t> ids(count);
  std::iota(ids.begin(), ids.end(), first_id_ + first);
  if (group_.has("id")) group_.open("id").read(H5T_NATIVE_UINT64, ids.data(), slab);

  std::vector<ParticleRecord> particles(count);
  std::vector<Real3> positions(count);
  for (int axis = 0; axis < 3; ++axis) {
    const std::vector<double> position = position_[axis].read(slab, weighting);
    const std::vector<double> offset = offset_[axis].read(slab, weighting);
    const std::vector<double> momentum = momentum_[axis].read(slab, weighting);
    for (std::size_t i = 0; i < count; ++i) {
      positions[i][axis] = offset[i] - origin_[axis] + position[i];
      particles[i].velocity[axis] = momentum[i] / mass[i];
    }
  }
  const double particles_per_charge = file_.units().particles_per_charge() * weighting_unit_;
  for (std::size_t i = 0; i < count; ++i) {
    particles[i].species = index_;
    particles[i].id = ids[i];
    particles[i].charge = charge[i] * weighting[i] / particles_per_charge;
    place(particles[i], positions[i]);
    doubt(charge[i] / mass[i], std::sqrt(dot(particles[i].velocity, particles[i].velocity)));
  }
  return particles;
}

void StoredSpecies::place(ParticleRecord& particle, Real3 position) const {
  if (!is_finite(position) || !is_finite(particle.velocity) || !std::isfinite(particle.charge)) {
    refuse(fmt::format("with a value that is not finite, for the id {}", particle.id));
  }
  if (particle.charge * problem_.species[index_].charge_to_mass < 0) {
    refuse("with a charge of the other sign than the case's charge_to_mass");
  }
  const Grid& grid = problem_.grid;
  const Real3 velocity = Kinematics{problem_.scheme.relativistic}.velocity(particle.velocity);
  for (int axis = 0; axis < 3; ++axis) {
    if (!grid.periodic(axis) && std::abs(position[axis] / grid.length[axis] - 0.5) > 0.5 + wall_tolerance) {
      refuse(fmt::format("with a particle beyond a wall, which has the id {}", particle.id));
    }
    const double moved = position[axis] + time_to_go_ * velocity[axis];
    particle.offset[axis] = moved / grid.spacing()[axis] + cell_shift(problem_.shape);
  }
  particle_box(grid, problem_.shape).keep_inside(particle);
}

void StoredSpecies::refuse(const std::string& problem) const {
  file_.refuse(fmt::format("holds the species {} {}", problem_.species[index_].name, problem));
}

}  // namespace semipic
