#include "lib/io/writers.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include "lib/comm/typed_messages.hpp"
#include "lib/core/error.hpp"
#include "lib/io/hdf5.hpp"

namespace semipic {

Writers::Writers(const Communicator& communicator, WriteQueue& queue)
    : communicator_(communicator), queue_(queue), groups_(1, std::vector<int>(communicator.size())) {
  std::iota(groups_[0].begin(), groups_[0].end(), 0);
}

Writers::Writers(const Communicator& communicator, WriteQueue& queue, int count)
    : communicator_(communicator), queue_(queue), shares_errors_(true) {
  const std::uint64_t block =
      std::int64_t{communicator.rank()} * std::min(count, communicator.size()) / communicator.size();
  const std::vector<std::uint64_t> labels =
      communicator.all_gather(count == 0 ? communicator.node_leader() : block);
  std::map<std::uint64_t, std::vector<int>> ranks_by_label;
  for (int rank = 0; rank < communicator.size(); ++rank) ranks_by_label[labels[rank]].push_back(rank);
  for (auto& [label, ranks] : ranks_by_label) {
    if (label == labels[communicator.rank()]) own_group_ = this->count();
    groups_.push_back(std::move(ranks));
  }
}

void Writers::keep_error(const std::function<void()>& work) {
  if (!shares_errors_) return work();
  try {
    if (error_.empty()) work();
  } catch (const Failure& failure) {
    error_ = failure.what();
  }
}

void Writers::submit(std::uint64_t bytes, std::function<void()> job) {
  // Before the queue has a thread, nothing else can be using the library.
  [[maybe_unused]] static const bool started = (h5::start(), true);
  keep_error([&] { queue_.submit(bytes, std::move(job)); });
}

void Writers::when_written(std::function<void()> next) {
  waiting_.push_back(std::move(next));
  if (writes()) {
    submit(0, [reached = reached_] { ++*reached; });
  } else {
    ++*reached_;
  }
}

void Writers::advance() {
  while (!waiting_.empty()) {
    keep_error([&] { queue_.throw_if_failed(); });
    constexpr double reached = 0, behind = 1, failed = 2;
    const double worst = communicator_.max_of(!error_.empty() ? failed : *reached_ == 0 ? behind : reached);
    if (worst == behind) return;
    if (worst == failed) throw Failure(first_text(communicator_, error_));
    --*reached_;
    const std::function<void()> next = std::move(waiting_.front());
    waiting_.pop_front();
    next();
  }
}

void Writers::drain() {
  when_written([] {});
  while (!waiting_.empty()) {
    keep_error([&] { queue_.drain(); });
    advance();
  }
}

}  // namespace semipic
