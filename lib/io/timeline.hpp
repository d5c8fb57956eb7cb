// The timed stages of every rank, as a file in the Trace Event format that Perfetto opens.
#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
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

  /// Reads the trace that a resumed run adds to, and changes nothing. Throws BadInput if it is damaged.
  static void check_earlier(const Path& path);
  /// Collective, and makes `add` so. From now on the events go to the disk as they come, after those of the
  /// file's own that lead up to `resumed_step`; `write` completes the file.
  void stream_to(const Path& path, std::optional<std::int64_t> resumed_step);

  /// `spans` were collected just now. Once a rank's share of the file is full, later steps are left out, and
  /// a mark in the file says so.
  void add(std::int64_t step, const std::vector<TimedSpan>& spans);
  /// Collective. Rank 0 writes the file.
  void write(const Path& path) const;

 private:
  class Draft;
  void gather(Draft* draft) const;

  Communicator communicator_;
  std::chrono::steady_clock::time_point start_;
  double end_seconds_ = 0;  ///< of the latest span
  std::string events_;
  std::uint64_t bytes_ = 0;  ///< of this rank's events so far
  bool full_ = false;
  bool streaming_ = false;
  double offset_seconds_ = 0;     ///< where the earlier trace ends
  std::shared_ptr<Draft> draft_;  ///< on rank 0
};

}  // namespace semipic
