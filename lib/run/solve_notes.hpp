// What a run says of its field solves: how their time divides, what was unusual, and why one failed.
#pragma once

#include "lib/core/choice.hpp"
#include "lib/core/host_state.hpp"
#include "lib/exec/timers.hpp"
#include "lib/run/console.hpp"
#include "lib/run/meters.hpp"

namespace semipic::detail {

/// `set_up` and `apply`, which add up to the solve, and `assembly`, which is a part of the first. Empty if
/// the spans hold no solve.
StageSeconds solve_parts(const std::vector<TimedSpan>& spans);

/// Warns of each kind of event the first time that it happens.
class SolveNotes {
 public:
  void note(const Console& console, std::int64_t step, const SolveReport& report);

 private:
  bool round_off_ = false, switched_ = false, widened_ = false;
};

/// How a solve failed, and what can cure that.
std::string describe_failure(const SolveReport& report, const SolverChoice& solver);

}  // namespace semipic::detail
