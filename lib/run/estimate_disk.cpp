// Counts the files and rows that a run will write.
#include <algorithm>
#include <numeric>

#include "lib/comm/domain.hpp"
#include "lib/diagnostics/request.hpp"
#include "lib/run/estimate.hpp"
#include "lib/run/outputs.hpp"

namespace semipic {
namespace {

/// A number that round-trips, with its comma.
constexpr double bytes_per_number = 21;

/// The steps from 0 to `last` that `interval` divides.
double times_due(std::int64_t last, std::int64_t interval) {
  const std::int64_t times = interval > 0 ? last / interval + 1 : 0;
  return static_cast<double>(times);
}

/// A region is taken to be as full as the rest of the box, and a range of energies to hold every particle.
double particles_written(const Prepared& run) {
  const Problem& problem = run.setup.problem;
  const SnapshotContents contents = snapshot_contents(run.setup.output, 0);
  double particles = 0;
  for (std::size_t index = 0; index < problem.species.size(); ++index)
    particles +=
        contents.keeps(problem.species[index]) ? static_cast<double>(run.survey.species[index].particles) : 0;
  const std::array ranges{contents.particle_region.x, contents.particle_region.y, contents.particle_region.z};
  for (int axis = 0; axis < 3; ++axis) {
    const double length = problem.grid.length[axis];
    particles *= (std::min(ranges[axis].high, length) - std::max(ranges[axis].low, 0.0)) / length;
  }
  return particles;
}

double snapshots_bytes(const Prepared& run) {
  const Case& setup = run.setup;
  const std::int64_t fields = setup.output.fields_every;
  const std::int64_t particles = setup.output.particles_every;
  const auto bytes = [&](bool with_fields, bool with_particles) {
    SnapshotContents contents = snapshot_contents(setup.output, 0);
    contents.fields = with_fields;
    contents.particles = with_particles;
    return snapshot_bytes(contents, setup.problem, particles_written(run));
  };
  // A step at which both are due writes one file. Their common multiple may be too large for an integer.
  const double both = fields > 0 && particles > 0
                          ? times_due(setup.steps / fields, particles / std::gcd(fields, particles))
                          : 0;
  return both * bytes(true, true) + (times_due(setup.steps, fields) - both) * bytes(true, false) +
         (times_due(setup.steps, particles) - both) * bytes(false, true);
}

double checkpoints_bytes(const Prepared& run) {
  const Case& setup = run.setup;
  const std::int64_t every = setup.output.checkpoint_every;
  if (every == 0) return 0;
  const Variant& variant = run.plan.variant;
  const PrecisionRow row = row_of(variant.precision);
  // Carried: E, B, the averaged B and the current; the solution, guess and charge; the mass matrix.
  const std::size_t displacing =
      setup.problem.scheme.displaces() ? 3 * size_of(row.field) + sizeof(double) : 0;
  const std::size_t per_point =
      displacing + (setup.problem.scheme.relativistic ? 16 : 13) * size_of(row.field) + 7 * sizeof(double) +
      size_of(row.mass) * kinds_of(variant.shape) * block_entries;
  const auto ranks = static_cast<int>(product(run.decomposition));
  const auto points =
      static_cast<double>(Domain(setup.problem, run.plan.choice.parallel, ranks, 0).layout().size());
  const double carried =
      variant.backend == Backend::reference ? 0 : ranks * points * static_cast<double>(per_point);
  const std::int64_t count =
      std::clamp<std::int64_t>((setup.steps + every - 1) / every, 1, setup.output.checkpoints_kept);
  return static_cast<double>(count) *
         checkpoint_bytes(setup.problem, static_cast<double>(run.survey.particles),
                          carried + ranks * points * detail::summed_planes(setup) * sizeof(double));
}

double tables_bytes(const Prepared& run) {
  const Case& setup = run.setup;
  constexpr double record_bytes = 5000;
  constexpr double bytes_per_listed_particle = 7 * bytes_per_number;
  constexpr double history_numbers = 6.5;  // the counts make up a half
  constexpr double sign_and_exponent = 6;
  const auto species = static_cast<double>(setup.species.size());
  const double booked = keeps_ledger(setup.problem, run.plan) ? 2 : 0;  // most accounts stay at 0
  double bytes = record_bytes + times_due(setup.steps, setup.output.history_every) *
                                    (history_numbers + species + booked) * bytes_per_number;
  if (setup.output.timeline) {
    constexpr double bytes_per_step = 1500, most_bytes = 200 << 20;
    bytes += std::min(most_bytes, bytes_per_step * static_cast<double>(setup.steps) *
                                      static_cast<double>(product(run.decomposition)));
  }
  for (const SpeciesSetup& one : setup.species) {
    if (one.listed) bytes += static_cast<double>(one.listed->size()) * bytes_per_listed_particle;
  }
  for (const DiagnosticRequest& request : setup.diagnostics) {
    const std::int64_t last = request.last_step < 0 ? setup.steps : std::min(request.last_step, setup.steps);
    const double rows = times_due(last, request.every) + static_cast<double>(request.steps.size());
    const double number = request.digits > 0 ? request.digits + sign_and_exponent : bytes_per_number;
    bytes += (rows * number + bytes_per_number) * (1 + row_length(request, setup.problem));
  }
  return bytes;
}

}  // namespace

DiskEstimate estimate_disk(const Prepared& run) {
  return {snapshots_bytes(run), checkpoints_bytes(run), tables_bytes(run)};
}

}  // namespace semipic
