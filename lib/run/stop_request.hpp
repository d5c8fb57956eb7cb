// The reasons to stop early with a checkpoint: a signal to any rank, or a wall-clock limit.
#pragma once

#include <array>
#include <csignal>
#include <string>

#include "lib/comm/communicator.hpp"
#include "lib/run/meters.hpp"

namespace semipic {

/// While it lives, SIGTERM, SIGINT and SIGUSR1 are noted instead of ending the process.
class StopRequest {
 public:
  /// A limit of 0 is none.
  StopRequest(const Stopwatch& since_start, double limit_seconds);
  StopRequest(const StopRequest&) = delete;
  StopRequest& operator=(const StopRequest&) = delete;
  ~StopRequest();

  /// Collective. Why all ranks should stop now, given the time that going on would take; else empty.
  std::string reason(const Communicator& communicator, double seconds_to_go_on) const;

 private:
  Stopwatch since_start_;
  double limit_seconds_;
  std::array<struct sigaction, 3> earlier_{};
};

}  // namespace semipic
