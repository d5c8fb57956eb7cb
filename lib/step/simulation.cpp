#include "lib/step/simulation.hpp"

#include <algorithm>
#include <utility>

#include "lib/diagnostics/work.hpp"
#include "lib/particles/particle_kernels.hpp"
#include "lib/step/displacer.hpp"

namespace semipic {
namespace {

std::size_t kinetic_passes(const Problem& problem) {
  return (problem.species.size() + species_per_pass - 1) / species_per_pass;
}

/// From a species' sum of q v^2. Adding zero keeps a cold negative species from reporting -0.
double kinetic_energy(const Species& species, double charge_speed_squared) {
  return charge_speed_squared / (2 * species.charge_to_mass) + 0.0;
}

double kinetic_energy(const Problem& problem, const detail::Exchange& exchange) {
  double energy = 0;
  for (std::size_t s = 0; s < problem.species.size(); ++s)
    energy += kinetic_energy(problem.species[s], exchange.energy[s]);
  return energy;
}

void suit_to(const Plan& plan, Particles& particles) {
  if (plan.sort.slides) particles.make_sliding();
  if (plan.variant.repeatable) particles.keep_order(plan.variant.backend);
}

}  // namespace

Simulation::Simulation(const Problem& problem, const Plan& plan, const Communicator& communicator)
    : plan_(plan),
      context_(problem, plan.variant.backend, plan.variant.precision, plan.choice.parallel, communicator,
               plan.choice.strategy.repeatable),
      state_(context_.exec(), problem, context_.layout(), plan.variant.precision, plan.sort.storage,
             plan.variant.quantities),
      maxwell_(context_, plan.choice.solver),
      pipeline_(context_, plan),
      solver_(plan.solver.make(context_, plan.choice.solver)),
      kinetic_sums_(context_.exec(), kinetic_passes(problem) * sums_per_pass, Space::pinned),
      keeps_ledger_(keeps_ledger(problem, plan)) {
  suit_to(plan, state_.particles);
  maxwell_.sample_external(state_.fields);
  if (plan.preconditioner.make) {
    FieldOperator& a = maxwell_.field_operator();
    a.precondition_with(plan.preconditioner.make(context_, a, plan.choice.solver));
  }
  for (const StageEntry& entry : plan.stages) stages_.push_back(entry.make(context_));
  if (problem.scheme.displaces()) displacer_ = std::make_unique<Displacer>(context_);
}

Simulation::~Simulation() = default;

SolveReport Simulation::step() {
  SolveReport report = solve();
  if (report.outcome == SolveReport::Outcome::not_converged) return report;
  Ledger booked;
  advance_fields(booked);
  run_stages(StageEntry::When::before_push, booked);
  if (!state_.watch.work.empty()) {
    const Timers::Scope stage(context_.timers(), "work");
    detail::add_work(context_, state_);
  }
  advance_particles(booked);
  if (displacer_) displacer_->advance(state_);
  if (keeps_ledger_) close_books(booked);
  ++state_.step;
  return report;
}

void Simulation::advance_fields(Ledger& booked) {
  const Timers::Scope stage(context_.timers(), "fields");
  if (keeps_ledger_ && context_.problem().theta > 0.5)
    booked.energy[Ledger::theta] -= maxwell_.damping(state_.fields);
  maxwell_.book_sources(state_.fields, booked);
  maxwell_.advance(state_.fields, state_.moments);
}

void Simulation::run_stages(StageEntry::When when, Ledger& booked) {
  for (std::size_t index = 0; index < stages_.size(); ++index) {
    if (plan_.stages[index].when != when) continue;
    const Timers::Scope stage(context_.timers(), plan_.stages[index].name.c_str());
    stages_[index]->run(context_, state_, booked);
  }
}

void Simulation::advance_particles(Ledger& booked) {
  Particles& particles = state_.particles;
  if ((!stages_.empty() || context_.problem().injects()) && !std::exchange(ids_known_, true)) {
    const Communicator& ranks = context_.communicator();
    const std::vector<std::uint64_t> own(ranks.size(), std::max(particles.next_id, particles.id_limit()));
    particles.next_id = std::ranges::max(ranks.all_to_all(own));
  }
  if (stages_.empty()) return pipeline_.advance(state_);
  pipeline_.advance(state_, [&] { run_stages(StageEntry::When::after_push, booked); });
}

// The ranks' shares are summed at every step, so that a resumed run adds the same numbers in the same order.
void Simulation::close_books(Ledger& booked) {
  const Particles& particles = state_.particles;
  booked.energy[Ledger::injected] += kinetic_energy(context_.problem(), particles.gained);
  booked.energy[Ledger::escaped] -= kinetic_energy(context_.problem(), particles.lost);
  std::array<double, Ledger::accounts + 1> shares{};
  std::ranges::copy(booked.energy, shares.begin());
  shares.back() = static_cast<double>(particles.gained.particles - particles.lost.particles);
  context_.communicator().sum(shares);
  std::copy_n(shares.begin(), Ledger::accounts, booked.energy.begin());
  booked.particles = static_cast<std::int64_t>(shares.back());
  state_.ledger += booked;
}

SolveReport Simulation::solve() {
  const Timers::Scope stage(context_.timers(), "solve");
  return maxwell_.solve(*solver_, state_.fields, state_.moments, state_.step);
}

void Simulation::start() {
  maxwell_.start(state_.fields);
  pipeline_.prime(state_);
  if (displacer_) displacer_->start(state_);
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
  const auto sum_of = [&](std::size_t s) -> double& {
    return sums[s / species_per_pass * sums_per_pass + s % species_per_pass];
  };
  const Particles& particles = state_.particles;
  for (std::size_t s = 0; particles.bin_energy_known && s < problem.species.size(); ++s) {
    sum_of(s) += particles.gained.energy[s] - particles.lost.energy[s];
  }
  context_.communicator().sum(sums);

  Totals totals{fields.energy_electric, fields.energy_magnetic, {}, 0, fields.gauss_residual, state_.ledger};
  for (std::size_t s = 0; s < problem.species.size(); ++s) {
    totals.energy_kinetic.push_back(kinetic_energy(problem.species[s], sum_of(s)));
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
  suit_to(plan_, state_.particles);
  state_.particles.add(host.particles);
  state_.gauss.has_earlier = false;
  state_.fields.initial_known = false;
  if (context_.problem().holds_charge()) state_.fields.held_charge.zero(), state_.fields.coming_charge.zero();
  ids_known_ = false;
}

HostState Simulation::download() const {
  return {state_.fields.e.download(), state_.fields.b.download(), state_.particles.download()};
}

std::vector<Array<std::byte>*> Simulation::carried_arrays() {
  pipeline_.forget_moments();
  Fields& fields = state_.fields;
  std::vector<Array<std::byte>*> arrays = maxwell_.carried_arrays();
  for (Field* field : {&fields.e, &fields.b, &fields.e_theta, &fields.b_node, &state_.moments.current,
                       &state_.moments.mass}) {
    arrays.push_back(&field->bytes());
  }
  if (displacer_) arrays.insert(arrays.end(), {&fields.shift.bytes(), &state_.gauss.latest.bytes()});
  return arrays;
}

}  // namespace semipic
