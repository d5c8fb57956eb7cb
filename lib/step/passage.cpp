#include "lib/step/passage.hpp"

#include "lib/particles/injector.hpp"

namespace semipic::detail {

Passage::Passage(const Context& context) : context_(context) {
  const Problem& problem = context.problem();
  const BinGrid grid = bin_grid_of(problem, context.layout());
  if (problem.has_absorber()) absorber_.emplace(context, grid);
  if (problem.stops_particles()) stopped_.emplace(context);
  if (problem.injects()) injector_ = std::make_unique<Injector>(context, grid);
  if (problem.outside.inflow) ids_per_step_ = problem.outside.inflow->ids_per_step;
}

Passage::~Passage() = default;

void Passage::prepare(Particles& particles) const {
  if (absorber_) particles.keep_watch(absorber_->near());
}

void Passage::send(State& state, Sort& sort) {
  Particles& particles = state.particles;
  if (absorber_) {
    const Timers::Scope stage(context_.timers(), "absorb");
    absorber_->absorb(particles, sort.pending_moves());
  }
  const Timers::Scope stage(context_.timers(), "migrate");
  particles.count_removed();
  if (stopped_) stopped_->collect(state);
  const RecordSpan newcomers = let_in(state);
  context_.migration().begin({particles.outbox.data(), particles.outbox_size + newcomers.size});
  if (particles.storage() == Storage::list) return particles.add(newcomers);
  particles.outbox_size += static_cast<Slot>(newcomers.size);
}

RecordSpan Passage::let_in(State& state) {
  if (!injector_) return {};
  Particles& particles = state.particles;
  const std::size_t room = injector_->room();
  particles.outbox.reserve(particles.outbox_size + room, particles.outbox_size);
  ParticleRecord* records = particles.outbox.data() + particles.outbox_size;
  injector_->make(state.step, particles.take_ids(ids_per_step_), records);
  if (absorber_) absorber_->sift(records, room);
  particles.count_newcomers({records, room});
  return {records, room};
}

}  // namespace semipic::detail
