#include "lib/step/simulation.hpp"

#include "lib/particles/particle_kernels.hpp"

namespace semipic {
namespace {

std::size_t kinetic_passes(const Problem& problem) {
  return (problem.species.size() + species_per_pass - 1) / species_per_pass;
}

}  // namespace

Simulation::Simulation(const Problem& problem, const Plan& plan, const Communicator& communicator)
    : plan_(plan),
      context_(problem, plan.variant.backend, plan.variant.precision, plan.choice.parallel, communicator),
      state_(context_.exec(), problem, context_.layout(), plan.variant.precision, plan.sort.storage,
             plan.variant.quantities),
      maxwell_(context_, plan.choice.solver),
      pipeline_(context_, plan),
      solver_(plan.solver.make(context_, plan.choice.solver)),
      kinetic_sums_(context_.exec(), kinetic_passes(problem) * sums_per_pass, Space::pinned) {}

SolveReport Simulation::step() {
  const SolveReport report = solve();
  if (report.outcome == SolveReport::Outcome::not_converged) return report;
  {
    const Timers::Scope stage(context_.timers(), "fields");
    maxwell_.advance(state_.fields, state_.moments);
  }
  pipeline_.advance(state_);
  ++state_.step;
  return report;
}

SolveReport Simulation::solve() {
  const Timers::Scope stage(context_.timers(), "solve");
  return maxwell_.solve(*solver_, state_.fields, state_.moments);
}

void Simulation::start() {
  maxwell_.start(state_.fields);
  pipeline_.prime(state_);
}

Totals Simulation::totals() {
  const Timers::Scope stage(context_.timers(), "diagnostics");
  const Problem& problem = context_.problem();
  Executor& exec = context_.exec();
  const int passes = static_cast<int>(kinetic_passes(problem));
  const std::span<double> sums(kinetic_sums_.data(), kinetic_sums_.size());
  for (int pass = 0; pass < passes; ++pass) {
    kernels<KineticKernels>(exec).sum_species(state_.particles, pass * species_per_pass,
                                              &sums[std::size_t{sums_per_pass} * pass]);
  }
  const FieldTotals fields = maxwell_.totals(state_.fields, state_.moments);
  exec.synchronize();
  context_.communicator().sum(sums);

  Totals totals{fields.energy_electric, fields.energy_magnetic, {}, 0, fields.gauss_residual};
  for (std::size_t s = 0; s < problem.species.size(); ++s) {
    const double charge_speed_squared = sums[s / species_per_pass * sums_per_pass + s % species_per_pass];
    // Adding zero keeps a cold negative species from reporting -0.
    totals.energy_kinetic.push_back(charge_speed_squared / (2 * problem.species[s].charge_to_mass) + 0.0);
  }
  for (std::size_t i = species_per_pass; i < sums.size(); i += sums_per_pass)
    totals.particles += static_cast<std::uint64_t>(sums[i]);
  return totals;
}

void Simulation::load(const HostState& host) {
  state_.fields.e.upload(host.e);
  state_.fields.b.upload(host.b);
  state_.particles = Particles(context_.exec(), context_.problem(), context_.layout(), context_.precision(),
                               plan_.sort.storage);
  state_.particles.add(host.particles);
}

HostState Simulation::download() const {
  return {state_.fields.e.download(), state_.fields.b.download(), state_.particles.download()};
}

std::vector<Array<std::byte>*> Simulation::carried_arrays() {
  Fields& fields = state_.fields;
  std::vector<Array<std::byte>*> arrays = maxwell_.carried_arrays();
  for (Field* field : {&fields.e, &fields.b, &fields.e_theta, &fields.b_node, &state_.moments.current,
                       &state_.moments.mass}) {
    arrays.push_back(&field->bytes());
  }
  return arrays;
}

}  // namespace semipic
