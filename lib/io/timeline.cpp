// Each rank is a process of the trace.
// Spans keep the device's clock, and each step's end is tied to the host's.
#include "lib/io/timeline.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <functional>
#include <nlohmann/json.hpp>
#include <utility>

#include "lib/comm/typed_messages.hpp"
#include "lib/core/error.hpp"

namespace semipic {
namespace {

/// What a browser still opens with ease.
constexpr std::size_t most_file_bytes = std::size_t{200} << 20;
constexpr double microseconds_per_second = 1e6;

std::string name_event(int rank) {
  return fmt::format(R"({{"name":"process_name","ph":"M","pid":{0},"args":{{"name":"rank {0}"}}}})", rank);
}

constexpr std::int64_t steps_in_memory = 256;

/// Visits each timed event of a trace, if there is one, with its step and its end, and holds none of them.
void read_events(const Path& path,
                 const std::function<void(const nlohmann::json&, std::int64_t, double)>& visit) {
  using Json = nlohmann::json;
  std::ifstream file(path);
  const auto take = [&](int depth, Json::parse_event_t what, const Json& value) {
    if (depth != 2 || what != Json::parse_event_t::object_end) return true;
    if (value.contains("dur"))
      visit(value, value.at("args").at("step"), value.at("ts").get<double>() + value["dur"].get<double>());
    return false;
  };
  try {
    if (file) std::ignore = Json::parse(file, take);
  } catch (const Json::exception&) {
    throw BadInput(path.string() + " is not a trace that this run could add to; move it away");
  }
}

}  // namespace

class Timeline::Draft {
 public:
  explicit Draft(const Path& path) : part_(path), file_(part_.part(), O_WRONLY | O_CREAT | O_EXCL) {}

  void add(std::string_view events) {
    if (!events.empty()) write(size_ == 0 ? "{\"traceEvents\":[\n" : ",\n", events);
  }
  void commit() {
    write("\n]}\n", "");
    part_.commit();
  }

 private:
  void write(std::string_view first, std::string_view second) {
    for (const std::string_view text : {first, second})
      file_.write_at(std::exchange(size_, size_ + text.size()), text);
  }

  PartFile part_;
  Descriptor file_;
  std::uint64_t size_ = 0;
};

Timeline::Timeline(const Communicator& communicator)
    : communicator_(communicator), events_(name_event(communicator.rank())) {
  communicator_.barrier();
  start_ = std::chrono::steady_clock::now();
}

void Timeline::check_earlier(const Path& path) {
  read_events(path, [](const nlohmann::json& /*event*/, std::int64_t /*step*/, double /*end*/) {});
}

void Timeline::stream_to(const Path& path, std::optional<std::int64_t> resumed_step) {
  streaming_ = true;
  if (communicator_.rank() == 0) draft_ = std::make_shared<Draft>(path);
  if (draft_ && resumed_step) {
    read_events(path, [&](const nlohmann::json& event, std::int64_t step, double end) {
      if (step > *resumed_step) return;
      draft_->add(event.dump());
      offset_seconds_ = std::max(offset_seconds_, end / microseconds_per_second);
    });
  }
  offset_seconds_ = broadcast_value(communicator_, offset_seconds_);
}

void Timeline::gather(Draft* draft) const {
  if (draft == nullptr) return send_sequence(communicator_, events_, 0);
  draft->add(events_);
  for (int rank = 1; rank < communicator_.size(); ++rank)
    draft->add(receive_sequence<std::string>(communicator_, rank));
}

void Timeline::add(std::int64_t step, const std::vector<TimedSpan>& spans) {
  if (streaming_ && step % steps_in_memory == 0) {
    gather(draft_.get());
    events_.clear();
  }
  if (full_) return;
  double length = 0;
  for (const TimedSpan& span : spans) length = std::max(length, span.start_seconds + span.seconds);
  const std::chrono::duration<double> now = std::chrono::steady_clock::now() - start_;
  const double begin = std::max(now.count() - length, end_seconds_);
  end_seconds_ = begin + length;

  const auto add_event = [&](const char* name, double start, double seconds) {
    const std::string event = fmt::format(
        R"({}{{"name":"{}","ph":"X","pid":{},"tid":0,"ts":{:.3f},"dur":{:.3f},"args":{{"step":{}}}}})",
        events_.empty() ? "" : ",\n", name, communicator_.rank(),
        microseconds_per_second * (offset_seconds_ + start), microseconds_per_second * seconds, step);
    events_ += event;
    bytes_ += event.size();
  };
  for (const TimedSpan& span : spans) add_event(span.name, begin + span.start_seconds, span.seconds);
  full_ = bytes_ > most_file_bytes / communicator_.size();
  if (full_) add_event("the timeline is full; later steps are left out", end_seconds_, 0);
}

void Timeline::write(const Path& path) const {
  const auto draft = draft_ || communicator_.rank() != 0 ? draft_ : std::make_shared<Draft>(path);
  gather(draft.get());
  if (draft) draft->commit();
}

}  // namespace semipic
