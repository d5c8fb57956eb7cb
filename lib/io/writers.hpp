// The ranks that write a run's large files. Each serves a group of ranks, and works behind the steps.
#pragma once

#include <atomic>
#include <deque>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "lib/comm/communicator.hpp"
#include "lib/io/write_queue.hpp"

namespace semipic {

class Writers {
 public:
  /// Rank 0 writes for all. A job's error is thrown there alone, as the queue throws it.
  Writers(const Communicator& communicator, WriteQueue& queue);
  /// Collective. `count` ranks write, or one on each node if it is 0. A job's error is kept until `advance`
  /// throws it on every rank.
  Writers(const Communicator& communicator, WriteQueue& queue, int count);

  const Communicator& communicator() const { return communicator_; }
  int count() const { return static_cast<int>(groups_.size()); }
  /// The ranks of a group in ascending order. The first is its writer, so rank 0 writes for group 0.
  const std::vector<int>& group(int number) const { return groups_[number]; }
  int own_group() const { return own_group_; }
  bool writes() const { return group(own_group_).front() == communicator_.rank(); }

  /// Queues a job on this rank. `bytes` is the memory that it holds.
  void submit(std::uint64_t bytes, std::function<void()> job);
  /// Collective. Once every rank's jobs so far have succeeded, some `advance` calls `next` on all the ranks.
  void when_written(std::function<void()> next);
  /// Collective, and free unless files are being written.
  void advance();
  /// Collective. Waits until nothing is left to do.
  void drain();

 private:
  void keep_error(const std::function<void()>& work);

  const Communicator& communicator_;
  WriteQueue& queue_;
  std::vector<std::vector<int>> groups_;
  int own_group_ = 0;
  bool shares_errors_ = false;
  std::string error_;
  std::deque<std::function<void()>> waiting_;
  /// How many of `waiting_` this rank's queue has reached.
  std::shared_ptr<std::atomic<int>> reached_ = std::make_shared<std::atomic<int>>(0);
};

}  // namespace semipic
