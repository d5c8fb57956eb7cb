#include "lib/step/pipeline.hpp"

#include "lib/particles/particle_kernels.hpp"

namespace semipic {

Pipeline::Pipeline(const Context& context, const Plan& plan)
    : context_(context),
      needs_(plan.deposit.needs),
      sort_(plan.sort.make(context)),
      deposit_(plan.deposit.make(context)),
      fused_(plan.deposit.fused ? &dynamic_cast<FusedDeposit&>(*deposit_) : nullptr),
      moving_(plan.deposit.moves ? &dynamic_cast<MovingDeposit&>(*deposit_) : nullptr),
      clearing_(context, plan),
      passage_(context) {}

void Pipeline::prime(State& state) {
  state.particles.outbox_size = 0;
  state.particles.bin_energy_known = false;
  state.particles.shares_measured = 0;
  state.particles.changed = false;
  sort_->reorder(context_, state.particles);
  deposit(state);
  sum(state);
}

void Pipeline::advance(State& state) {
  push_and_deposit(state);
  sum(state);
}

void Pipeline::advance(State& state, const std::function<void()>& edit) {
  push_and_deposit(state);
  mark_deposited(state.particles);
  edit();
  // A rank's cached energies include its migrants', so all ranks drop them or none does.
  // The tail of a list is deposited in no fixed order.
  const bool unrepeatable = context_.repeatable() && state.particles.storage() == Storage::list &&
                            state.particles.size != deposited_size_;
  if (context_.communicator().any(state.particles.changed || unrepeatable)) return prime(state);
  add_since_mark(state);
  sum(state);
}

void Pipeline::push_and_deposit(State& state) {
  Particles& particles = state.particles;
  clear(state.moments);
  if (fused_ != nullptr) {
    {
      const Timers::Scope stage(context_.timers(), "fused");
      passage_.prepare(particles);
      fused_->push_and_add(context_, particles, state.fields, state.moments);
    }
    mark_deposited(particles);
    sort(state);
    add_since_mark(state);
  } else {
    push(state);
    sort_and_add(state);
  }
  // Migrants have been travelling behind the sort and the deposit, unless the sort waited for them.
  if (context_.migration().in_flight()) {
    mark_deposited(particles);
    receive(particles);
    add_since_mark(state);
  }
}

void Pipeline::deposit(State& state) {
  clear(state.moments);
  add(state, state.particles.all());
}

void Pipeline::push_and_sort(State& state) {
  push(state);
  sort(state);
  if (context_.migration().in_flight()) receive(state.particles);
}

void Pipeline::push(State& state) {
  const Timers::Scope stage(context_.timers(), "push");
  state.particles.shares_measured = 0;
  passage_.prepare(state.particles);
  sort_->push(context_, state.particles, state.fields);
}

void Pipeline::sort(State& state) {
  passage_.send(state, *sort_);
  const Timers::Scope stage(context_.timers(), "sort");
  sort_->reorder(context_, state.particles);
}

void Pipeline::sort_and_add(State& state) {
  Particles& particles = state.particles;
  if (moving_ == nullptr) {
    sort(state);
    return add(state, particles.all());
  }
  passage_.send(state, *sort_);
  Moves moves;
  {
    const Timers::Scope stage(context_.timers(), "sort");
    moves = dynamic_cast<SlidingSort&>(*sort_).plan(context_, particles);
  }
  const Timers::Scope stage(context_.timers(), "deposit");
  if (particles.size > 0)
    moving_->move_and_add(context_, particles, moves, state.fields.b_node, state.moments);
}

void Pipeline::receive(Particles& particles) {
  const Timers::Scope stage(context_.timers(), "migrate");
  particles.add(context_.migration().finish());
}

void Pipeline::clear(Moments& moments) {
  const Timers::Scope stage(context_.timers(), "clear");
  clearing_.clear(moments);
}

void Pipeline::mark_deposited(const Particles& particles) {
  deposited_size_ = particles.size;
  if (particles.storage() == Storage::list) return;
  if (deposited_.size() == 0) deposited_ = Array<Slot>(context_.exec(), particles.count.size());
  context_.exec().copy_within(deposited_.data(), particles.count.data(), deposited_.bytes());
}

void Pipeline::add_since_mark(State& state) {
  const Particles& particles = state.particles;
  if (particles.size == deposited_size_) return;
  Selection fresh = particles.all();
  if (particles.storage() == Storage::list) {
    fresh.begin = nullptr;
    fresh.tail_begin = deposited_size_;
  } else {
    fresh.skip = deposited_.data();
  }
  add(state, fresh);
}

void Pipeline::add(State& state, Selection selection) {
  const Timers::Scope stage(context_.timers(), "deposit");
  const Particles& particles = state.particles;
  if (particles.size == 0) return;
  if (needs_ == Order::binned) {
    // A tail is deposited particle by particle, as in TPIC 5.3.
    Selection tail = selection;
    tail.begin = nullptr;
    kernels<Scatter>(context_.exec())
        .add(context_.problem(), particles, tail, state.fields.b_node, state.moments);
    if (selection.begin == nullptr) return;
    selection.tail_end = selection.tail_begin;
  }
  deposit_->add(context_, particles, selection, state.fields.b_node, state.moments);
}

void Pipeline::sum(State& state) {
  const Timers::Scope stage(context_.timers(), "halo");
  context_.halo().sum_moments(state.moments);
  clearing_.note(state.particles);
}

}  // namespace semipic
