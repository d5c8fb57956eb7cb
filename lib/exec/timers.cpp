#include "lib/exec/timers.hpp"

#include <utility>

namespace semipic {
namespace {

/// Spans beyond this many between two collections keep their profiler range but are not timed.
constexpr std::size_t most_spans = 4096;
constexpr int untimed = -1;

}  // namespace

Timers::Scope::Scope(Timers& timers, const char* name)
    : timers_(timers),
      span_(!timers.paused_ && timers.spans_.size() < most_spans ? static_cast<int>(timers.spans_.size())
                                                                 : untimed) {
  if (span_ != untimed) {
    timers_.spans_.push_back({name, timers_.depth_, 0, 0});
    timers_.exec_.stamp(2 * span_);
  }
  timers_.exec_.push_range(name);
  ++timers_.depth_;
}

Timers::Scope::~Scope() {
  --timers_.depth_;
  timers_.exec_.pop_range();
  if (span_ != untimed) timers_.exec_.stamp(2 * span_ + 1);
}

std::vector<TimedSpan> Timers::collect() {
  for (int span = 0; span < static_cast<int>(spans_.size()); ++span) {
    spans_[span].start_seconds = exec_.seconds_between(0, 2 * span);
    spans_[span].seconds = exec_.seconds_between(2 * span, 2 * span + 1);
  }
  return std::exchange(spans_, {});
}

std::map<std::string, double> stage_seconds(const std::vector<TimedSpan>& spans) {
  std::map<std::string, double> seconds;
  for (const TimedSpan& span : spans) {
    if (span.depth == 0) seconds[span.name] += span.seconds;
  }
  return seconds;
}

}  // namespace semipic
