#include "lib/particles/interfaces.hpp"

#include <algorithm>

#include "lib/particles/particle_kernels.hpp"

namespace semipic {

void Sort::push(const Context& context, Particles& particles, const Fields& fields) {
  fill_outbox(particles, [&](OutboxView outbox, bool first_pass) {
    kernels<ListPush>(context.exec()).push(context.problem(), particles, fields, outbox, first_pass);
  });
  particles.binned = 0;
  if (!context.exec().on_gpu()) {
    // Threads fill the outbox in any order, and a CPU run must repeat bit for bit.
    ParticleRecord* leavers = particles.outbox.data();
    std::sort(leavers, leavers + particles.outbox_size,
              [](const auto& a, const auto& b) { return a.id < b.id; });
  }
}

}  // namespace semipic
