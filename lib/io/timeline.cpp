// Each rank is a process of the trace.
// Spans keep the device's clock, and each step's end is tied to the host's.
#include "lib/io/timeline.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "lib/comm/typed_messages.hpp"

namespace semipic {
namespace {

/// What a browser still opens with ease.
constexpr std::size_t most_file_bytes = std::size_t{200} << 20;
constexpr double microseconds_per_second = 1e6;

std::string name_event(int rank) {
  return fmt::format(R"({{"name":"process_name","ph":"M","pid":{0},"args":{{"name":"rank {0}"}}}})", rank);
}

}  // namespace

Timeline::Timeline(const Communicator& communicator)
    : communicator_(communicator), events_(name_event(communicator.rank())) {
  communicator_.barrier();
  start_ = std::chrono::steady_clock::now();
}

void Timeline::add(std::int64_t step, const std::vector<TimedSpan>& spans) {
  if (full_) return;
  double length = 0;
  for (const TimedSpan& span : spans) length = std::max(length, span.start_seconds + span.seconds);
  const std::chrono::duration<double> now = std::chrono::steady_clock::now() - start_;
  const double begin = std::max(now.count() - length, end_seconds_);
  end_seconds_ = begin + length;

  const auto add_event = [&](const char* name, double start, double seconds) {
    events_ += fmt::format(
        ",\n"
        R"({{"name":"{}","ph":"X","pid":{},"tid":0,"ts":{:.3f},"dur":{:.3f},"args":{{"step":{}}}}})",
        name, communicator_.rank(), microseconds_per_second * start, microseconds_per_second * seconds, step);
  };
  for (const TimedSpan& span : spans) add_event(span.name, begin + span.start_seconds, span.seconds);
  full_ = events_.size() > most_file_bytes / communicator_.size();
  if (full_) add_event("the timeline is full; later steps are left out", end_seconds_, 0);
}

void Timeline::write(const Path& path) const {
  if (communicator_.rank() != 0) return send_sequence(communicator_, events_, 0);
  std::string text = "{\"traceEvents\":[\n" + events_;
  for (int rank = 1; rank < communicator_.size(); ++rank)
    text += ",\n" + receive_sequence<std::string>(communicator_, rank);
  write_atomically(path, text + "\n]}\n");
}

}  // namespace semipic
