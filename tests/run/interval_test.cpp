// The intervals of timings hold the true value as often as they claim, on simulated noise.
#include "lib/run/interval.hpp"

#include <random>

#include "tests/support/catch.hpp"

namespace semipic::test {
namespace {

/// Times whose median is 1.
class Noise {
 public:
  std::vector<double> repeats(int count) {
    std::vector<double> seconds(count);
    for (double& time : seconds) time = std::exp(normal_(random_));
    return seconds;
  }
  /// Each step keeps `memory` of the last one's noise.
  std::vector<StepTime> steps(int count, double memory) {
    std::vector<StepTime> times(count);
    double noise = normal_(random_);
    for (StepTime& time : times) {
      noise = memory * noise + std::sqrt(1 - memory * memory) * normal_(random_);
      time.seconds = std::exp(noise);
    }
    return times;
  }

 private:
  std::mt19937_64 random_{7};
  std::normal_distribution<double> normal_{0, 0.1};
};

template <class Draw>
double share_that_holds_1(const Draw& draw) {
  constexpr int trials = 3000;
  int hits = 0;
  for (int i = 0; i < trials; ++i) {
    const std::optional<Interval> interval = draw();
    hits += interval && interval->low <= 1 && 1 <= interval->high ? 1 : 0;
  }
  return static_cast<double>(hits) / trials;
}

TEST_CASE("the interval over repeats holds the median 95 times in 100, and that of a ratio no less often") {
  const int count = GENERATE(2, 3, 5, 30);
  CAPTURE(count);
  Noise noise;
  const auto draw = [&] { return interval_of_median(noise.repeats(count)); };
  const double share = share_that_holds_1(draw);
  CHECK((share > 0.935 && share < 0.97));
  CHECK(share_that_holds_1([&] { return interval_of_ratio(draw().value(), draw().value()); }) > 0.94);
}

TEST_CASE("the interval within a run allows for noise that lasts several steps") {
  Noise noise;
  for (const double memory : {0.0, 0.8}) {
    const double share = share_that_holds_1([&] { return interval_of_steps(noise.steps(200, memory)); });
    CAPTURE(memory, share);
    CHECK((share > 0.93 && share < 0.99));
  }
}

TEST_CASE("one step has no interval, and a slow first one does not widen that of ten") {
  CHECK(!interval_of_steps({}));
  CHECK(!interval_of_steps({{1, 0.5}}));
  std::vector<StepTime> steps(10, {1, 2});
  steps.front().seconds = 100;
  const Interval interval = interval_of_steps(steps).value_or(Interval{});
  CHECK(interval.high == Approx(2));
}

TEST_CASE("a long run keeps an even sample of its steps, in their order") {
  StepTimes times;
  for (int step = 1; step <= 20000; ++step) times.add(step, {});
  const std::vector<StepTime> samples = times.samples();
  CHECK(std::ranges::is_sorted(samples, {}, &StepTime::seconds));
  CHECK(std::ranges::all_of(samples, [](const StepTime& one) { return one.seconds == double(one.step); }));
  CHECK(times.median() == Approx(10000).epsilon(0.05));
}

}  // namespace
}  // namespace semipic::test
