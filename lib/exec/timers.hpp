// Times the stages of a step on the device's own clock, without making the host wait inside the step.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "lib/exec/executor.hpp"

namespace semipic {

struct TimedSpan {
  const char* name;
  int depth;             ///< 0 for a stage; deeper spans are its parts
  double start_seconds;  ///< from the start of the first span collected with it
  double seconds;
};

class Timers {
 public:
  explicit Timers(Executor& exec) : exec_(exec) {}

  /// Times its own lifetime, inside a profiler range of the same name. `name` is a string literal.
  class Scope {
   public:
    Scope(Timers& timers, const char* name);
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope();

   private:
    Timers& timers_;
    int span_;
  };

  /// While paused, scopes keep their profiler ranges but are not timed.
  void pause(bool paused) { paused_ = paused; }

  /// Waits for the device and returns the spans since the last call, in the order they began.
  std::vector<TimedSpan> collect();

 private:
  Executor& exec_;
  std::vector<TimedSpan> spans_;
  int depth_ = 0;
  bool paused_ = false;
};

/// The seconds in each stage, by name.
std::map<std::string, double> stage_seconds(const std::vector<TimedSpan>& spans);

}  // namespace semipic
