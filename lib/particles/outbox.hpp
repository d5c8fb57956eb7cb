// How a parallel push fills the outbox without knowing how many particles will leave.
#pragma once

#include "lib/data/particles.hpp"

namespace semipic {

/// A leaver takes a place by adding to `wanted`. One that gets a place past `capacity` stays in its slot,
/// with its offset outside [0, 1), for the next pass to find.
struct OutboxView {
  ParticleRecord* records;
  Slot capacity;
  Slot* wanted;
};

/// Calls `pass(view, true)` to push. If the outbox overflowed, grows it and calls `pass(view, false)`, which
/// only takes out the leavers that stayed. Sets `outbox_size`.
template <class Pass>
void fill_outbox(Particles& particles, const Pass& pass, std::span<std::byte> also_zeroed = {}) {
  Executor& exec = particles.exec();
  Array<ParticleRecord>& outbox = particles.outbox;
  auto* counter = static_cast<Slot*>(exec.scratch(sizeof(Slot)));
  const auto view = [&] { return OutboxView{outbox.data(), static_cast<Slot>(outbox.size()), counter}; };

  exec.zero_both(std::as_writable_bytes(std::span(counter, 1)), also_zeroed);
  pass(view(), true);
  exec.download(&particles.outbox_size, counter, sizeof(Slot));
  if (particles.outbox_size <= outbox.size()) return;

  const auto filled = static_cast<Slot>(outbox.size());
  outbox.reserve(particles.outbox_size, filled);
  exec.copy(counter, &filled, sizeof(Slot));
  pass(view(), false);
}

}  // namespace semipic
