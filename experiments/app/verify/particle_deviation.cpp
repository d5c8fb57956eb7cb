#include "experiments/app/verify/particle_deviation.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace semipic::verify {
namespace {

/// In cells, and negative outside the box.
double wall_distance(const Problem& problem, const ParticleRecord& p, int axis) {
  if (problem.grid.periodic(axis)) return std::numeric_limits<double>::infinity();
  const double beyond_node = p.offset[axis] - cell_shift(problem.shape);
  return std::min(p.cell[axis] + beyond_node, problem.grid.cells[axis] - p.cell[axis] - beyond_node);
}

bool inside_box(const Problem& problem, const ParticleRecord& p) {
  const Int3 cells = particle_cells(problem.grid, problem.shape);
  for (int axis = 0; axis < 3; ++axis) {
    const bool in_cell = p.offset[axis] >= 0 && p.offset[axis] < 1;
    const bool in_grid = p.cell[axis] >= 0 && p.cell[axis] < cells[axis];
    if (!in_cell || !in_grid || wall_distance(problem, p, axis) < 0) return false;
  }
  return true;
}

/// The offset of `p` from the cell of `other`, the short way round a periodic axis.
double offset_seen_from(const Grid& grid, const ParticleRecord& p, const ParticleRecord& other, int axis) {
  const double offset = (p.cell[axis] - other.cell[axis]) + p.offset[axis];
  if (!grid.periodic(axis)) return offset;
  return offset - grid.cells[axis] * std::round((offset - other.offset[axis]) / grid.cells[axis]);
}

/// Each bin's slots [first, second), in storage order.
Deviation overlap_deviation(std::vector<std::pair<std::uint64_t, std::uint64_t>> ranges, Slot limit) {
  std::ranges::sort(ranges);
  std::uint64_t free = 0;
  for (const auto& [begin, end] : ranges) {
    if (begin == end) continue;
    if (begin < free) return Deviation::fault(fmt::format("two bins share slot {}", begin));
    free = end;
  }
  if (free > limit) return Deviation::fault(fmt::format("a bin ends at slot {}, beyond {}", free, limit));
  return {};
}

}  // namespace

Deviation census_deviation(const Problem& problem, const Records& actual, const Records& expected) {
  for (std::size_t i = 0; i < std::max(actual.size(), expected.size()); ++i) {
    if (i == actual.size() || (i < expected.size() && actual[i].id > expected[i].id)) {
      return Deviation::fault(fmt::format("particle {} is lost", expected[i].id));
    }
    const ParticleRecord& p = actual[i];
    if (i == expected.size() || p.id != expected[i].id) {
      return Deviation::fault(fmt::format("particle {} is a duplicate or a stranger", p.id));
    }
    if (p.species != expected[i].species || p.charge != expected[i].charge) {
      return Deviation::fault(fmt::format("particle {} has changed its species or charge", p.id));
    }
    if (!inside_box(problem, p)) {
      return Deviation::fault(
          fmt::format("particle {} lies outside cell {} or the box, at offset ({}, {}, {})", p.id,
                      to_string(p.cell), p.offset.x, p.offset.y, p.offset.z));
    }
  }
  return {};
}

Deviation grouping_deviation(const Simulation& simulation) {
  if (simulation.plan().sort.gives == Order::unordered) return {};
  const Particles& particles = simulation.state().particles;
  const bool list = particles.storage() == Storage::list;
  const std::size_t bins = particles.grid().bin_count();
  const std::vector<Slot> begin = particles.begin.download(0, bins);
  const std::vector<Slot> count = particles.count.download(0, bins);
  const std::vector<Slot> room = list ? count : particles.room.download(0, bins);
  const std::vector<Bin> key = particles.key.download(0, list ? particles.size : 0);

  std::vector<std::pair<std::uint64_t, std::uint64_t>> ranges;
  std::uint64_t grouped = 0;
  for (Bin bin = 0; bin < bins; ++bin) {
    if (count[bin] > room[bin]) return Deviation::fault(fmt::format("bin {} overflows", bin));
    for (std::size_t slot = begin[bin]; list && slot < std::size_t{begin[bin]} + count[bin]; ++slot) {
      if (slot >= key.size() || key[slot] != bin) {
        return Deviation::fault(fmt::format("slot {} of bin {} holds no particle of that bin", slot, bin));
      }
    }
    ranges.emplace_back(begin[bin], std::uint64_t{begin[bin]} + room[bin]);
    grouped += count[bin];
  }
  // Only arrivals may form a tail.
  const Context& context = simulation.context();
  const bool arrivals = context.communicator().size() > 1 || context.parallel().self_exchange;
  const Slot promised = list && arrivals ? particles.binned : particles.size;
  if (grouped != promised) {
    return Deviation::fault(fmt::format("the bins hold {} of {} particles", grouped, promised));
  }
  return overlap_deviation(std::move(ranges), list ? promised : particles.capacity());
}

MotionDeviation motion_deviation(const Problem& problem, const Records& actual, const Records& expected,
                                 double e_largest, double position_tolerance) {
  MotionDeviation worst;
  for (std::size_t i = 0; i < expected.size(); ++i) {
    const ParticleRecord& p = actual[i];
    const ParticleRecord& wanted = expected[i];
    const double kick = std::abs(problem.species[p.species].charge_to_mass) * problem.dt / 2 * e_largest;
    const double speed = std::sqrt(dot(wanted.velocity, wanted.velocity)) + kick;
    for (int axis = 0; axis < 3; ++axis) {
      const auto name = [&](const char* quantity) {
        return fmt::format("{}_{} of particle {} in cell {}", quantity, "xyz"[axis], p.id,
                           to_string(wanted.cell));
      };
      const double travel = 1 + speed * problem.dt / problem.grid.spacing()[axis];
      const bool at_wall = wall_distance(problem, wanted, axis) <= travel * position_tolerance;
      const double velocity =
          at_wall ? std::copysign(p.velocity[axis], wanted.velocity[axis]) : p.velocity[axis];
      worst.velocity.note(velocity, wanted.velocity[axis], speed, [&] { return name("v"); });
      worst.position.note(offset_seen_from(problem.grid, p, wanted, axis), wanted.offset[axis], travel,
                          [&] { return name("offset"); });
    }
  }
  return worst;
}

double wall_clearance(const Problem& problem, const Records& particles) {
  double least = std::numeric_limits<double>::infinity();
  for (const ParticleRecord& p : particles) {
    for (int axis = 0; axis < 3; ++axis) least = std::min(least, wall_distance(problem, p, axis));
  }
  return least;
}

}  // namespace semipic::verify
