#include "experiments/app/campaign/supervisor.hpp"

#include <cstdio>

namespace semipic::matrix {

using namespace std::chrono_literals;

HeldSignals::HeldSignals() {
  sigemptyset(&held_);
  for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGUSR1}) {
    // Under nohup, a hang-up is to stay ignored.
    struct sigaction current {};
    sigaction(number, nullptr, &current);
    if (number != SIGHUP || current.sa_handler != SIG_IGN) sigaddset(&held_, number);
  }
  pthread_sigmask(SIG_BLOCK, &held_, &before_);
}

HeldSignals::~HeldSignals() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

bool HeldSignals::take(std::chrono::milliseconds wait) const {
  const timespec limit{wait / 1s, (wait % 1s) / 1ns};
  return sigtimedwait(&held_, nullptr, &limit) > 0;
}

template <class Child>
Ending Supervisor::watch(Child& child) {
  while (true) {
    if (const std::optional<Ending> ending = child.poll()) return *ending;
    if (!signals_.take(5ms)) continue;
    if (!stop_time_) {
      stop_time_ = Clock::now();
      std::fputs("stopping the current run with a checkpoint; signal again to kill it\n", stderr);
      // Launchers pass this signal on to the ranks, where they answer SIGTERM by killing them.
      child.signal(SIGUSR1);
    } else if (Clock::now() - *stop_time_ > 1s) {  // sooner, it is one signal sent to us and to our group
      child.signal(SIGKILL);
    }
  }
}

Ending Supervisor::run(const Launch& launch, const std::vector<std::string>& arguments,
                       const std::filesystem::path& log, bool shared) {
  if (!shared || worker_threads_ != launch.threads) worker_.reset();
  if (!shared) {
    Invocation invocation = launcher_.invocation(launch, arguments);
    invocation.log = log;
    Process process(invocation);
    return watch(process);
  }
  if (!worker_) worker_.emplace(launcher_.invocation(launch, {"worker"}));
  worker_threads_ = launch.threads;
  worker_->submit(arguments, log);
  const Ending ending = watch(*worker_);
  // An error may have left its GPU context unusable.
  if (!ending.succeeded()) worker_.reset();
  return ending;
}

bool Supervisor::stop_requested() {
  while (signals_.take(0ms)) stop_time_ = stop_time_.value_or(Clock::now());
  return stop_time_.has_value();
}

}  // namespace semipic::matrix
