// The timed stages of every rank, as a file in the Trace Event format that Perfetto opens.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <vector>

#include "lib/comm/communicator.hpp"
#include "lib/exec/timers.hpp"
#include "lib/io/files.hpp"

namespace semipic {

class Timeline {
 public:
  /// Collective: the ranks start their clocks together.
  explicit Timeline(const Communicator& communicator);

  /// `spans` were collected just now. Once a rank's share of the file is full, later steps are left out, and
  /// a mark in the file says so.
  void add(std::int64_t step, const std::vector<TimedSpan>& spans);
  /// Collective. Rank 0 writes the file.
  void write(const Path& path) const;

 private:
  Communicator communicator_;
  std::chrono::steady_clock::time_point start_;
  double end_seconds_ = 0;  ///< of the latest span
  std::string events_;
  bool full_ = false;
};

}  // namespace semipic
