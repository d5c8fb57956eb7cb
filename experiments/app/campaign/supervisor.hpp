// Carries out one job at a time in a child process, and passes on a request to stop.
#pragma once

#include <chrono>
#include <csignal>

#include "experiments/app/campaign/launcher.hpp"
#include "experiments/app/campaign/worker.hpp"

namespace semipic::matrix {

/// Holds back SIGINT, SIGTERM, SIGHUP and SIGUSR1 while it lives. Threads inherit that, so a process that
/// already has other threads must have started them while one of these lived.
class HeldSignals {
 public:
  HeldSignals();
  HeldSignals(const HeldSignals&) = delete;
  HeldSignals& operator=(const HeldSignals&) = delete;
  ~HeldSignals();

  /// Takes one of them, if it comes within `wait`.
  bool take(std::chrono::milliseconds wait) const;

 private:
  sigset_t held_{}, before_{};
};

class Supervisor {
 public:
  explicit Supervisor(const Launcher& launcher) : launcher_(launcher) {}

  /// Runs this program with `arguments`. A `shared` run may follow others in the same process.
  Ending run(const Launch& launch, const std::vector<std::string>& arguments,
             const std::filesystem::path& log, bool shared);
  bool stop_requested();
  const Launcher& launcher() const { return launcher_; }

 private:
  using Clock = std::chrono::steady_clock;

  template <class Child>
  Ending watch(Child& child);

  const Launcher& launcher_;
  HeldSignals signals_;
  std::optional<Clock::time_point> stop_time_;
  std::optional<Worker> worker_;
  int worker_threads_ = 0;
};

}  // namespace semipic::matrix
