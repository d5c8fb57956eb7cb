// What a run measures of itself: the time and traffic of its steps, and the host memory that it holds.
#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <random>
#include <string>
#include <vector>

#include "lib/comm/channel.hpp"
#include "lib/comm/communicator.hpp"

namespace semipic {

class Stopwatch {
 public:
  double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

/// Of at least one value.
double median_of(std::vector<double> values);

using StageSeconds = std::map<std::string, double>;

struct StepTime {
  std::uint64_t step;  ///< from 1, among those that were timed
  double seconds;
};

/// Keeps every step at first, and later an even random sample of them.
class StepTimes {
 public:
  void add(double seconds, const StageSeconds& stages);

  bool empty() const { return steps_ == 0; }
  double median() const;
  /// A step that lacks a stage counts as spending no time in it.
  StageSeconds stage_medians() const;
  /// In the order of their steps.
  std::vector<StepTime> samples() const;

 private:
  std::uint64_t steps_ = 0;
  std::vector<double> whole_;
  std::vector<std::uint64_t> sampled_steps_;
  std::map<std::string, std::vector<double>> stages_;
  std::mt19937_64 random_;
};

/// [exchange]["bytes" or "messages"]
using TrafficTable = std::map<std::string, std::map<std::string, double>>;

class TrafficMeter {
 public:
  void add_step(const Traffic& before, const Traffic& after);
  /// Collective. Each figure is the mean over the steps, on the rank where that is largest.
  TrafficTable per_step(const Communicator& communicator) const;

 private:
  Traffic total_;
  std::uint64_t steps_ = 0;
};

/// In bytes; 0 where the system does not say.
struct HostMemoryUse {
  std::uint64_t peak_resident = 0;
  std::uint64_t peak_mapped = 0;  ///< what `ulimit -v` limits
};

HostMemoryUse host_memory_use();

}  // namespace semipic
