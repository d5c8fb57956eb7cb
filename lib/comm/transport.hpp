// The one interface behind which MPI, device-aware MPI, NCCL and RCCL move device memory between ranks.
#pragma once

#include <cstddef>
#include <vector>

#include "lib/exec/executor.hpp"

namespace semipic {

struct Message {
  int rank;           ///< at the other end
  std::size_t bytes;  ///< never 0
};

/// Messages that lie one after another in device memory, at most one for each rank.
struct Batch {
  std::byte* data = nullptr;
  std::vector<Message> messages;

  std::size_t bytes() const {
    std::size_t total = 0;
    for (const Message& message : messages) total += message.bytes;
    return total;
  }
};

/// An exchange is `start`, optionally `dispatch`, and `finish`, all with one queue. One is open at a time.
class Transport {
 public:
  virtual ~Transport() = default;

  /// Orders the exchange after the work now on `queue`. The host does not wait.
  virtual void start(Executor& queue, const Batch& outgoing, const Batch& incoming) = 0;
  /// Puts the messages on their way, if that takes the host; it may wait for `queue`, but for no other rank.
  virtual void dispatch(Executor& queue) = 0;
  /// Later work on `queue` sees the incoming batch, and may overwrite the outgoing one.
  virtual void finish(Executor& queue) = 0;

  /// Sums device memory over the ranks, in place and in the queue's order.
  virtual void sum(Executor& queue, double* values, int count) = 0;
};

}  // namespace semipic
