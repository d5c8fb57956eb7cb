// Where a push's leavers go, and the newcomers come from: the absorber, the open faces and the other ranks.
#pragma once

#include <memory>
#include <optional>

#include "lib/particles/absorber.hpp"
#include "lib/particles/interfaces.hpp"
#include "lib/step/stopped_charge.hpp"

namespace semipic::detail {

class Injector;  // its header needs Random123, which users' programs need not have

class Passage {
 public:
  explicit Passage(const Context& context);
  ~Passage();

  /// Before each push.
  void prepare(Particles& particles) const;
  /// Collective, between a push and its sort. It removes and books the particles that are lost, makes the
  /// newcomers, and starts the migration. The sort then finds the newcomers among the leavers or in the tail.
  void send(State& state, Sort& sort);

 private:
  /// They follow the leavers in the outbox.
  RecordSpan let_in(State& state);

  const Context& context_;
  std::optional<Absorber> absorber_;
  std::unique_ptr<Injector> injector_;
  std::optional<StoppedCharge> stopped_;
  std::uint64_t ids_per_step_ = 0;
};

}  // namespace semipic::detail
