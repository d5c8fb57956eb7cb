// 95% confidence intervals of timings. Noise scales a time and does not add to it, so all work on logarithms.
#pragma once

#include <optional>
#include <vector>

#include "lib/run/meters.hpp"

namespace semipic {

struct Interval {
  double value, low, high;
};

/// Of the median of independent times. Empty for fewer than two, or if one is not positive.
std::optional<Interval> interval_of_median(const std::vector<double>& seconds);

/// Of the median step of one run. Neighbouring steps share their noise, so the run is cut into stretches,
/// whose medians stand for the independent times.
std::optional<Interval> interval_of_steps(const std::vector<StepTime>& steps);

/// Of `over` / `under`, which are independent. With few samples it errs on the wide side.
Interval interval_of_ratio(const Interval& over, const Interval& under);

}  // namespace semipic
