// A part of the step that a program adds: a source, a sink, a force.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "lib/comm/context.hpp"
#include "lib/data/state.hpp"

namespace semipic {

class Stage {
 public:
  virtual ~Stage() = default;

  /// Collective. It adds this rank's share of any energy that it gives or takes to `booked`, except that of
  /// the particles which it inserts or erases: the step books those.
  virtual void run(const Context& context, State& state, Ledger& booked) = 0;
};

struct StageEntry {
  enum class When {
    /// E and B are at n + 1. The particles must stay as they were deposited, or energy is not conserved.
    before_push,
    /// The particles are at x(n + 3/2) and v(n + 1), on their own ranks, and may be changed.
    after_push
  };

  std::string name;  ///< among the timed stages
  When when = When::after_push;
  std::function<std::unique_ptr<Stage>(const Context&)> make;
};

}  // namespace semipic
