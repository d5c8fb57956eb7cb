#include "lib/run/interval.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

namespace semipic {
namespace {

constexpr double normal_quantile = 1.96;

/// The 97.5% point of Student's t. The series in 1 / freedom is within 0.3% from 4 on.
double student_quantile(std::size_t freedom) {
  constexpr std::array first{12.71, 4.30, 3.18};
  if (freedom <= first.size()) return first[freedom - 1];
  const double inverse = 1 / static_cast<double>(freedom);
  return normal_quantile + inverse * (2.372 + inverse * (2.822 + inverse * 2.556));
}

Interval around(double value, double log_half_width) {
  return {value, value * std::exp(-log_half_width), value * std::exp(log_half_width)};
}

double log_half_width_of(const Interval& interval) { return std::log(interval.high / interval.low) / 2; }

}  // namespace

std::optional<Interval> interval_of_median(const std::vector<double>& seconds) {
  if (seconds.size() < 2 || std::ranges::min(seconds) <= 0) return {};
  const auto count = static_cast<double>(seconds.size());
  double mean = 0, squares = 0;
  for (const double time : seconds) mean += std::log(time) / count;
  for (const double time : seconds) squares += std::pow(std::log(time) - mean, 2);
  // A median has pi/2 times the variance of a mean. The excess is independent of the mean's own error.
  const double excess = normal_quantile * std::sqrt(std::numbers::pi / 2 - 1);
  const double error_of_mean = std::sqrt(squares / (count - 1) / count);
  return around(median_of(seconds), std::hypot(student_quantile(seconds.size() - 1), excess) * error_of_mean);
}

std::optional<Interval> interval_of_steps(const std::vector<StepTime>& steps) {
  // The median of three steps ignores a slow one, such as the first.
  constexpr std::size_t shortest = 3, fewest = 3, most = 10;
  std::vector<double> seconds(steps.size());
  std::ranges::transform(steps, seconds.begin(), &StepTime::seconds);
  const std::size_t stretches = std::clamp(steps.size() / shortest, std::min(steps.size(), fewest), most);
  const auto start_of = [&](std::size_t stretch) {
    // Rounding up puts a longer stretch first.
    return seconds.begin() +
           static_cast<std::ptrdiff_t>((stretch * steps.size() + stretches - 1) / stretches);
  };
  std::vector<double> medians(stretches);
  for (std::size_t i = 0; i < stretches; ++i) medians[i] = median_of({start_of(i), start_of(i + 1)});
  const std::optional<Interval> interval = interval_of_median(medians);
  if (!interval) return {};
  return around(median_of(seconds), log_half_width_of(*interval));
}

Interval interval_of_ratio(const Interval& over, const Interval& under) {
  return around(over.value / under.value, std::hypot(log_half_width_of(over), log_half_width_of(under)));
}

}  // namespace semipic
