#include "lib/io/write_queue.hpp"

namespace semipic {
namespace {

/// Keeps a run that writes small files faster than the disk takes them from getting far ahead of its files.
constexpr std::size_t most_jobs = 256;

}  // namespace

void WriteQueue::close() {
  if (!worker_.joinable()) return;
  {
    const std::lock_guard lock(mutex_);
    closing_ = true;
  }
  changed_.notify_all();
  worker_.join();
}

void WriteQueue::submit(std::uint64_t bytes, std::function<void()> job) {
  if (budget_ == 0) return job();
  if (!worker_.joinable()) worker_ = std::thread([this] { work(); });
  std::unique_lock lock(mutex_);
  changed_.wait(lock,
                [&] { return jobs_.empty() || (held_ + bytes <= budget_ && jobs_.size() < most_jobs); });
  if (error_) std::rethrow_exception(error_);
  jobs_.push_back({bytes, std::move(job)});
  held_ += bytes;
  changed_.notify_all();
}

void WriteQueue::throw_if_failed() {
  const std::lock_guard lock(mutex_);
  if (error_) std::rethrow_exception(error_);
}

void WriteQueue::drain() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return jobs_.empty(); });
  if (error_) std::rethrow_exception(error_);
}

void WriteQueue::work() {
  std::unique_lock lock(mutex_);
  while (true) {
    changed_.wait(lock, [&] { return closing_ || !jobs_.empty(); });
    if (jobs_.empty()) return;
    const Job& job = jobs_.front();
    lock.unlock();
    try {
      job.run();
      lock.lock();
      held_ -= job.bytes;
      jobs_.pop_front();
    } catch (...) {
      lock.lock();
      error_ = std::current_exception();
      jobs_.clear();
    }
    changed_.notify_all();
  }
}

}  // namespace semipic
