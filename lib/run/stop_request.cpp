#include "lib/run/stop_request.hpp"

#include <fmt/format.h>

#include <atomic>

namespace semipic {
namespace {

constexpr std::array signals{SIGTERM, SIGINT, SIGUSR1};

/// A signal handler can reach nothing but a global.
std::atomic<int> received{0};

}  // namespace

StopRequest::StopRequest(const Stopwatch& since_start, double limit_seconds)
    : since_start_(since_start), limit_seconds_(limit_seconds) {
  received = 0;
  struct sigaction action {};
  action.sa_handler = [](int signal) { received = signal; };
  action.sa_flags = SA_RESTART;
  for (std::size_t i = 0; i < signals.size(); ++i) sigaction(signals[i], &action, &earlier_[i]);
}

StopRequest::~StopRequest() {
  // After one signal, a second one must not turn an orderly exit into a kill.
  if (received != 0) return;
  for (std::size_t i = 0; i < signals.size(); ++i) sigaction(signals[i], &earlier_[i], nullptr);
}

std::string StopRequest::reason(const Communicator& communicator, double seconds_to_go_on) const {
  std::array votes{static_cast<double>(received), since_start_.seconds() + seconds_to_go_on};
  communicator.max(votes);
  const auto [signal, seconds] = votes;
  if (signal != 0) return signal == SIGTERM ? "SIGTERM" : signal == SIGINT ? "SIGINT" : "SIGUSR1";
  if (limit_seconds_ > 0 && seconds > limit_seconds_)
    return fmt::format("the time limit of {} s", limit_seconds_);
  return {};
}

}  // namespace semipic
