#include "lib/particles/absorber.hpp"

#include "lib/particles/absorber_cells.hpp"

namespace semipic::detail {

Absorber::Absorber(const Context& context, const BinGrid& grid)
    : context_(context),
      code_(context.exec(), context.problem().outside.absorber.code),
      near_(context.exec(), cells_near_absorber(context.problem(), grid)),
      view_{{code_.data(), static_cast<int>(code_.size())}, context.problem().grid.spacing(), grid},
      order_(context.exec()) {
  view_.grid.near_absorber = near_.data();
}

void Absorber::sift(ParticleRecord* records, std::size_t size) const {
  kernels<AbsorberKernels>(context_.exec()).absorb(context_.exec(), view_, {records}, size, nullptr, {});
}

void Absorber::absorb(Particles& particles, const PendingMoves& pending) {
  const Slot leavers = particles.outbox_size;
  if (particles.storage() == Storage::bins) return sift(particles.outbox.data(), leavers);
  Executor& exec = context_.exec();
  const auto pass = [&](OutboxView outbox, bool first_pass) {
    if (first_pass) exec.copy(outbox.wanted, &leavers, sizeof leavers);
    kernels<AbsorberKernels>(exec).absorb(exec, view_, outbox, first_pass ? leavers : 0, &particles, pending);
  };
  fill_outbox(particles, pass);
  if (context_.repeatable() || !exec.on_gpu())
    order_.by_id(particles.outbox.data() + leavers, particles.outbox_size - leavers);
}

}  // namespace semipic::detail
