// Deposits one species' moments at x(n), and completes them across ranks and walls.
#include "lib/diagnostics/species_moments.hpp"

#include <algorithm>

#include "lib/diagnostics/stray_kernels.hpp"
#include "lib/maxwell/sweeper.hpp"

namespace semipic {
namespace {

/// dt / (2 dx). A move along a periodic axis of one cell changes no moment.
Real3 half_step_of(const Problem& problem) {
  Real3 back = 0.5 * cells_per_speed(problem);
  for (int axis = 0; axis < 3; ++axis) back[axis] = problem.grid.nodes()[axis] > 1 ? back[axis] : 0;
  return back;
}

/// The end of a run of stretches from `first`, which holds at most `most` strays unless it is one stretch.
std::size_t end_of_chunk(const Array<Slot>& places, std::size_t first, std::uint64_t most) {
  const auto at = [&](std::size_t stretch) { return places.download(stretch, 1).front(); };
  const std::uint64_t limit = at(first) + most;
  std::size_t fits = first + 1, too_far = places.size() - 1;
  if (at(too_far) <= limit) return too_far;
  while (too_far - fits > 1) {
    const std::size_t middle = (fits + too_far) / 2;
    (at(middle) <= limit ? fits : too_far) = middle;
  }
  return fits;
}

/// In chunks that are small beside the store.
void deposit_strays(const Context& context, const Particles& particles, int species, Real3 back,
                    Field& moments) {
  constexpr std::uint64_t chunks = 64, fewest = 1 << 14;
  const std::uint64_t most = std::max(particles.size / chunks, fewest);
  Executor& exec = context.exec();
  const auto& table = kernels<detail::StrayKernels>(exec);
  const auto deposit = [&](RecordSpan records) {
    table.deposit(exec, particles.grid(), records, context.repeatable(), context.problem().grid.cell_volume(),
                  moments);
  };
  const Array<Slot> places = table.count(exec, particles, species, back);
  const std::size_t stretches = places.size() - 1;
  Array<ParticleRecord> records(exec, 0);
  for (std::size_t first = 0; context.communicator().any(first < stretches);) {
    const std::size_t end = first < stretches ? end_of_chunk(places, first, most) : first;
    const Slot size = places.download(end, 1).front() - places.download(first, 1).front();
    records.reserve(size);
    if (size > 0) table.collect(exec, particles, species, back, places.data(), first, end, records.data());
    context.migration().begin({records.data(), size});
    deposit({records.data(), size});
    deposit(context.migration().finish());
    first = end;
  }
}

Field sums_of(const Context& context, const Particles& particles, int species, Real3 back, int planes) {
  Executor& exec = context.exec();
  const double volume = context.problem().grid.cell_volume();
  const auto& table = kernels<SpeciesMomentKernels>(exec);
  Field moments(exec, context.layout(), Location::node, Scalar::f64, planes);
  if (context.repeatable()) {
    table.deposit_in_order(exec, particles, species, volume, moments, back);
  } else {
    table.deposit(exec, particles, species, volume, moments, back);
  }
  deposit_strays(context, particles, species, back, moments);
  context.halo().sum(moments, Parity::even);
  return moments;
}

Field moments_of(const Context& context, const State& state, int species, int planes) {
  Executor& exec = context.exec();
  const Problem& problem = context.problem();
  const auto& table = kernels<SpeciesMomentKernels>(exec);
  Field moments = sums_of(context, state.particles, species, half_step_of(problem), planes);
  // The particles that have left since x(n) are gone, and those that have entered were not there yet.
  if (problem.has_open_faces())
    table.copy_at_open_faces(exec, problem, sums_of(context, state.particles, species, {}, planes), moments);
  table.remove_flow(exec, problem.species[species].charge_to_mass, moments, {problem.scheme.relativistic});
  return moments;
}

}  // namespace

Field species_moments(const Context& context, const State& state, int species) {
  return moments_of(context, state, species, moment_plane::count_for(context.problem(), false));
}

Field all_species_moments(const Context& context, const State& state, int species) {
  Field moments = moments_of(context, state, species, moment_plane::most);
  Sweeper sweeper(context);
  Field e(context.exec(), context.layout(), Location::node, Scalar::f64, 3);
  Field spare(context.exec(), context.layout(), Location::node, Scalar::f64, 3);
  sweeper.copy(planes_of(state.fields.e), planes_of(e));
  const Operand felt = sweeper.smooth(operand_of(e), context.problem().smoothing.passes, e, spare);
  kernels<SpeciesMomentKernels>(context.exec()).find_j_dot_e(context.exec(), *felt.field, moments);
  return moments;
}

}  // namespace semipic
