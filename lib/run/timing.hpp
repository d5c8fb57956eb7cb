// Wall time, and the median time of a step and of its stages in bounded memory.
#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <random>
#include <string>
#include <vector>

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

/// Keeps every step at first, and later an even random sample of them.
class StepTimes {
 public:
  void add(double seconds, const StageSeconds& stages);

  bool empty() const { return steps_ == 0; }
  double median() const;
  /// A step that lacks a stage counts as spending no time in it.
  StageSeconds stage_medians() const;

 private:
  std::uint64_t steps_ = 0;
  std::vector<double> whole_;
  std::map<std::string, std::vector<double>> stages_;
  std::mt19937_64 random_;
};

}  // namespace semipic
