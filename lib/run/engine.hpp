// What the time loop steps: a Simulation, or the reference with a Simulation that loads and writes its state.
#pragma once

#include <memory>

#include "lib/step/simulation.hpp"

namespace semipic {

/// Fill `state()`, call `start` (or restore `carried_arrays` and call `resume`), then `step`.
class Engine {
 public:
  virtual ~Engine() = default;

  virtual const Context& context() const = 0;
  /// At the current step. For the reference this costs a copy, so ask only when output is due.
  virtual State& state() = 0;
  virtual std::vector<Array<std::byte>*> carried_arrays() = 0;

  virtual void start() = 0;
  virtual void resume() = 0;
  virtual SolveReport step() = 0;
  virtual Totals totals() = 0;
  /// Of this rank.
  virtual std::uint64_t peak_memory_bytes() const = 0;
  /// Particles::next_id.
  virtual std::uint64_t next_id() { return state().particles.next_id; }
  virtual Watch& watch() { return state().watch; }
  /// Null for the reference.
  virtual Maxwell* maxwell() { return nullptr; }
};

std::unique_ptr<Engine> make_engine(const Problem& problem, const Plan& plan,
                                    const Communicator& communicator);

}  // namespace semipic
