// Runs file-writing jobs in order behind the simulation, on one thread, within a memory budget.
#pragma once

#include <condition_variable>
#include <cstdint>
#include <deque>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>

namespace semipic {

/// After a job throws, later jobs are dropped, and every call throws that error.
class WriteQueue {
 public:
  /// With a budget of 0 there is no thread, and `submit` runs its job at once.
  explicit WriteQueue(std::uint64_t budget_bytes) : budget_(budget_bytes) {}
  WriteQueue(const WriteQueue&) = delete;
  WriteQueue& operator=(const WriteQueue&) = delete;
  /// Finishes the jobs, so that a run that fails keeps what it had already handed over.
  ~WriteQueue() { close(); }
  /// The same, earlier. No job may follow.
  void close();

  /// `bytes` is the memory that the job holds. Waits while the budget is spent.
  void submit(std::uint64_t bytes, std::function<void()> job);
  void throw_if_failed();
  /// Waits until every job is done.
  void drain();

 private:
  struct Job {
    std::uint64_t bytes;
    std::function<void()> run;
  };
  void work();

  std::uint64_t budget_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Job> jobs_;  ///< the front one may be running
  std::uint64_t held_ = 0;
  bool closing_ = false;
  std::exception_ptr error_;
  std::thread worker_;
};

}  // namespace semipic
