// What a run tells its user. Only rank 0 speaks, and a closed terminal does not end the run.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "lib/comm/communicator.hpp"
#include "lib/run/meters.hpp"

namespace semipic {

/// Such as "340 us", "12.5 s" or "2 h 05 min".
std::string format_duration(double seconds);
/// Such as "512 B" or "1.25 GB", in powers of 1000.
std::string format_bytes(double bytes);

class Console {
 public:
  /// Warnings are also added to `log`, unless it has them.
  explicit Console(const Communicator& communicator, std::vector<std::string>* log = nullptr)
      : speaks_(communicator.rank() == 0), log_(log) {}

  void say(const std::string& line) const;
  void warn(const std::string& line) const;

 private:
  bool speaks_;
  std::vector<std::string>* log_;
};

/// One line that is rewritten in place on a terminal; in a log, lines at growing intervals.
class ProgressLine {
 public:
  ProgressLine(const Communicator& communicator, std::int64_t first_step, std::int64_t last_step);
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine();

  void show(std::int64_t step, double energy_error, int iterations);

 private:
  bool speaks_;
  bool terminal_;
  std::int64_t first_step_, last_step_;
  Stopwatch clock_;
  double next_seconds_ = 0;
};

}  // namespace semipic
