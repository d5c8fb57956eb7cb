// Adds up the arrays of each rank. tests/cli/test_check.py holds the sum to what runs report.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "lib/comm/domain.hpp"
#include "lib/core/error.hpp"
#include "lib/data/bin_room.hpp"
#include "lib/diagnostics/species_moments.hpp"
#include "lib/io/particle_pieces.hpp"
#include "lib/load/load.hpp"
#include "lib/maxwell/maxwell.hpp"
#include "lib/run/console.hpp"
#include "lib/run/estimate.hpp"
#include "lib/run/snapshots.hpp"
#include "lib/step/displacer.hpp"

namespace semipic {
namespace {

constexpr double f64 = sizeof(double);
/// What Array::reserve takes for a buffer that grows.
constexpr double spare = 1.25;

/// One rank's box and what it holds.
struct Share {
  Layout layout;
  Population population;

  double points() const { return static_cast<double>(layout.size()); }
  double nodes() const { return static_cast<double>(product(layout.nodes)); }
  double particles() const { return static_cast<double>(population.particles); }
};

double bytes_of(Scalar scalar) { return static_cast<double>(size_of(scalar)); }

Vec3<bool> axes_with_neighbours(const Layout& layout) {
  return {layout.has_neighbour(0), layout.has_neighbour(1), layout.has_neighbour(2)};
}

double mass_block_bytes(const Variant& variant) {
  return (variant.quantities == Quantities::scalar_mass ? 1 : block_entries) *
         bytes_of(row_of(variant.precision).mass);
}

/// Fields and Moments.
double mesh_bytes(const Variant& variant, const Share& share) {
  constexpr int field_planes = 5 * 3 + 4;
  const double field = bytes_of(row_of(variant.precision).field);
  return share.points() *
         (field_planes * field + 3 * f64 + kinds_of(variant.shape) * mass_block_bytes(variant));
}

/// The lists of every exchange, and the buffer of the largest, which is that of the mass matrix. At a wall
/// and at a neighbour alike, an exchange moves as many layers as there are ghosts.
double halo_bytes(const Variant& variant, const Share& share) {
  constexpr double list_bytes_per_site = 16;
  constexpr double vector_exchanges = 3;
  const Layout& layout = share.layout;
  const auto shell = static_cast<double>(product(layout.nodes + 2 * layout.ghost) - product(layout.nodes));
  return shell * (kinds_of(variant.shape) * (spare * mass_block_bytes(variant) + list_bytes_per_site) +
                  vector_exchanges * list_bytes_per_site);
}

/// The factor by which a repeatable run's rooms differ from the usual ones.
double rounded_rooms(const Plan& plan, const Share& share) {
  const Variant& variant = plan.variant;
  if (!variant.repeatable || !is_gpu(variant.backend) || share.population.particles == 0) return 1;
  const double mean = share.particles() / static_cast<double>(share.population.occupied_bins);
  return room_in_units(room_for_mean(mean), mean, repeatable_room_unit(variant.backend)) /
         room_for_mean(mean);
}

double store_bytes(const Prepared& run, const Share& share) {
  const Problem& problem = run.setup.problem;
  const auto bytes = [&](std::uint64_t particles, std::uint64_t bins) {
    return static_cast<double>(
        Particles::estimate_bytes(particles, bins, run.plan.variant.precision, run.plan.sort.storage));
  };
  const Int3 cells = share.layout.particle_cells(problem.shape);
  if (run.plan.sort.slides) {
    return static_cast<double>(Particles::estimate_sliding_bytes(
        share.population.particles, product(cells) * problem.species.size(), run.plan.variant.precision));
  }
  const std::uint64_t empty_bins = product(cells) * problem.species.size() - share.population.occupied_bins;
  return rounded_rooms(run.plan, share) * bytes(share.population.particles, share.population.occupied_bins) +
         bytes(0, empty_bins) - bytes(0, 0);
}

/// Once a species has drifted a dozen cells, the bins have their most free slots, and are laid out anew
/// beside one old column.
double drifting_bytes(const Prepared& run, const Share& share) {
  constexpr double growth = 0.45, cells_to_grow = 12;
  if (run.plan.sort.storage != Storage::bins) return 0;
  const double cells = cells_drifted(run.setup.problem, run.survey, 2) * static_cast<double>(run.setup.steps);
  return growth * std::min(cells / cells_to_grow, 1.0) * store_bytes(run, share);
}

/// The records of the particles that a push takes out of the store, and of those that travel between ranks.
double moving_bytes(const Prepared& run, const Share& share) {
  // A CPU's threads each collect their own leavers first.
  const bool collected = run.plan.sort.storage == Storage::bins && !is_gpu(run.plan.variant.backend);
  const double leaver_bytes = (collected ? 2 : 1) * sizeof(ParticleRecord) + sizeof(Bin) + sizeof(Slot);
  const double migrants =
      leaving_share(run.setup.problem, run.survey, share.layout.cells, axes_with_neighbours(share.layout));
  const double leavers =
      run.plan.sort.storage == Storage::list ? migrants : leaving_share(run.setup.problem, run.survey);
  return spare * share.particles() * (leavers * leaver_bytes + migrants * 2 * sizeof(ParticleRecord));
}

/// In a repeatable run, a GPU sorts the particles that change bin. It sums the moments as 64-bit integers if
/// its deposit makes the moves, and else in a row for each cell, or for each part of a long one.
double repeating_bytes(const Prepared& run, const Share& share) {
  constexpr double sorting_bytes_per_particle = 0.8, sorting_bytes_per_leaver = 16;
  constexpr double shortest_part = 512, most_parts = 3e4;
  const Variant& variant = run.plan.variant;
  if (!variant.repeatable || !is_gpu(variant.backend)) return 0;
  const double sorting =
      run.plan.sort.slides ? sorting_bytes_per_particle
                           : spare * sorting_bytes_per_leaver * leaving_share(run.setup.problem, run.survey);
  const double rows = std::max(static_cast<double>(product(share.layout.particle_cells(variant.shape))),
                               std::min(share.particles() / shortest_part, most_parts));
  const double sums = run.plan.deposit.moves
                          ? share.points() * (kinds_of(variant.shape) * block_entries + charge_plane + 1)
                          : rows * CellRow{variant.shape}.size();
  return sums * f64 + share.particles() * sorting;
}

double displacing_bytes(const Prepared& run, const Share& share) {
  const Problem& problem = run.setup.problem;
  if (!problem.scheme.displaces()) return 0;
  const double occupied_cells =
      run.plan.sort.gives == Order::unordered
          ? 0
          : static_cast<double>(share.population.occupied_bins) /
                static_cast<double>(std::max<std::size_t>(problem.species.size(), 1));
  return Displacer::bytes(share.layout, row_of(run.plan.variant.precision).field) +
         CellParts::bytes(share.layout, problem.shape, occupied_cells, share.particles());
}

/// What writing a snapshot or a checkpoint takes for a moment.
double output_bytes(const Case& setup, const Share& share) {
  const OutputSetup& output = setup.output;
  const SnapshotContents contents = snapshot_contents(output, 0);
  const bool moments = contents.fields && contents.needs_moments() && !setup.species.empty();
  const int planes = (setup.problem.has_open_faces() ? 2 : 1) *
                         moment_plane::count_for(setup.problem, contents.needs_all_moments()) +
                     (contents.needs_all_moments() ? 6 : 0);
  const bool particles = output.particles_every > 0 || output.checkpoint_every > 0;
  const std::uint64_t piece = std::min(share.population.particles, particles_per_piece);
  return share.points() * detail::summed_planes(setup) * f64 +
         std::max(moments ? share.points() * planes * f64 : 0,
                  particles ? static_cast<double>(piece * sizeof(ParticleRecord)) : 0);
}

/// A projection keeps its weights along each axis, for the nodes and for the cells.
double diagnostic_bytes(const DiagnosticRequest& request, const Grid& grid) {
  constexpr double weight_bytes = 24;
  const auto* projection = std::get_if<ProjectionRequest>(&request.what);
  if (request.recipe.make || projection == nullptr) return request.recipe.bytes;
  double weights = 0;
  for (int axis = 0; axis < 3; ++axis)
    weights += grid.cells[axis] * (projection->axes[axis].kind == AxisReduction::Kind::fourier ? 4.0 : 2.0);
  return weights * weight_bytes;
}

/// The reference keeps its own state beside the store's, and a block for every pair of nodes.
double reference_bytes(const Prepared& run, const Share& share) {
  constexpr double process_bytes = 20e6;
  constexpr double vectors = 20;
  const double pairs = std::pow(2 * reach_of(run.setup.problem.shape) + 1, 3);
  return process_bytes + share.nodes() * (pairs * block_entries + 3 * vectors) * f64 +
         share.particles() * sizeof(ParticleRecord);
}

double solve_bytes(const Problem& problem, const Plan& plan, const Layout& layout) {
  const auto own = [&](const SolveBytes& bytes) {
    return bytes ? bytes(problem, layout, plan.variant, plan.choice.solver) : 0;
  };
  const std::uint64_t solver =
      plan.solver.bytes
          ? maxwell_bytes(problem, layout, plan.variant.precision, plan.choice.solver, plan.variant.backend) +
                own(plan.solver.bytes)
          : field_solve_bytes(problem, layout, plan.variant.precision, plan.choice.solver);
  return static_cast<double>(solver + own(plan.preconditioner.bytes));
}

double rank_bytes(const Prepared& run, const Share& share) {
  const Plan& plan = run.plan;
  double held = mesh_bytes(plan.variant, share) + solve_bytes(run.setup.problem, plan, share.layout) +
                store_bytes(run, share) + displacing_bytes(run, share);
  for (const DiagnosticRequest& request : run.setup.diagnostics)
    held += diagnostic_bytes(request, run.setup.problem.grid);
  const double stepping = halo_bytes(plan.variant, share) + moving_bytes(run, share) +
                          drifting_bytes(run, share) +
                          share.particles() * plan.sort.extra_bytes_per_particle +
                          repeating_bytes(run, share) + output_bytes(run.setup, share);
  const auto loading = static_cast<double>(loading_bytes(run.setup, share.population.particles));
  const double reference = plan.variant.backend == Backend::reference ? reference_bytes(run, share) : 0;
  return held + std::max(stepping, loading) + reference;
}

/// The particles of a snapshot are taken to be spread evenly.
Share share_of(const Prepared& run, const Layout& layout) {
  if (!run.setup.particles_from_file()) return {layout, population_of(run.setup, layout.first, layout.cells)};
  const auto cells = static_cast<std::uint64_t>(product(layout.cells));
  const double part = static_cast<double>(cells) / static_cast<double>(product(run.setup.problem.grid.cells));
  const auto particles = static_cast<std::uint64_t>(part * static_cast<double>(run.survey.particles));
  return {layout, {particles, std::min<std::uint64_t>(particles, cells * run.setup.species.size())}};
}

bool overflows_slots(const Share& share, const SortEntry& sort) {
  const double with_free_slots = sort.slides ? 1.17 : 1.02;
  const double bins = std::max(static_cast<double>(share.population.occupied_bins), 1.0);
  const double slots =
      sort.storage == Storage::list ? share.particles() : bins * room_for_mean(share.particles() / bins);
  return with_free_slots * slots >= std::numeric_limits<Slot>::max();
}

}  // namespace

MemoryEstimate estimate_memory(const Prepared& run) {
  const auto ranks = static_cast<int>(product(run.decomposition));
  const Domain domain(run.setup.problem, run.plan.choice.parallel, ranks, 0);
  MemoryEstimate memory;
  for (int rank = 0; rank < ranks; ++rank) {
    const Share share = share_of(run, domain.layout_of(rank));
    const double bytes = rank_bytes(run, share);
    if (overflows_slots(share, run.plan.sort)) {
      throw Unsupported(
          fmt::format("one rank would hold {} particles in {} of memory ({:.0f} bytes), too many for its "
                      "32-bit indices; use more than {} rank(s), or fewer particles",
                      share.population.particles, format_bytes(bytes), bytes, ranks));
    }
    memory.total += bytes;
    memory.largest_rank = std::max(memory.largest_rank, bytes);
  }
  return memory;
}

std::optional<std::string> memory_shortfall(const Prepared& run, const MemoryEstimate& memory,
                                            const Machine& machine, int ranks_here) {
  const bool gpu = is_gpu(run.plan.variant.backend);
  int sharing = ranks_here;
  if (gpu)
    sharing = machine.gpu_sharers > 0 ? machine.gpu_sharers : (ranks_here + machine.gpus - 1) / machine.gpus;
  const auto ranks = static_cast<double>(product(run.decomposition));
  const double needed = std::max(memory.largest_rank, memory.total / ranks * sharing);
  const auto available = static_cast<double>(gpu ? machine.gpu_memory_bytes : machine.host_memory_bytes);
  if (needed <= available) return std::nullopt;
  return fmt::format(
      "the run needs {} of memory ({:.0f} bytes) on {}, which has {}; use fewer cells or particles, a lower "
      "precision, or more {}",
      format_bytes(needed), needed, gpu ? "a GPU of this machine" : "this machine", format_bytes(available),
      gpu ? "GPUs" : "machines");
}

}  // namespace semipic
