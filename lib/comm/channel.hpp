// One kind of exchange on its transport: picks the queue, orders it against the main one, and counts traffic.
#pragma once

#include <cstdint>
#include <memory>

#include "lib/comm/transport.hpp"

namespace semipic {

struct Sent {
  std::uint64_t bytes = 0;
  std::uint64_t messages = 0;
};

struct Traffic {
  Sent halo_sums;    ///< current, charge and mass matrix
  Sent halo_copies;  ///< the solver's vectors, E and B
  Sent particles;
  Sent reductions;  ///< those on the device; each counts as one message
};

class Channel {
 public:
  /// Whether the caller queues other work between `start` and `finish`.
  enum class Mode { blocking, background };

  /// `transport` may be null if nothing will ever be sent. Without `overlap` every exchange is blocking.
  Channel(Executor& exec, std::shared_ptr<Transport> transport, bool overlap)
      : exec_(exec), transport_(std::move(transport)), overlap_(overlap) {}

  /// Sends what the work now on the main queue leaves in `outgoing`, and adds it to `sent`.
  void start(const Batch& outgoing, const Batch& incoming, Mode mode, Sent& sent);
  /// See Transport::dispatch. Worth its wait when `finish` is far off.
  void dispatch();
  /// Later work on the main queue sees the incoming batch.
  void finish();

 private:
  Executor& exec_;
  std::shared_ptr<Transport> transport_;
  bool overlap_;
  bool in_background_ = false;
};

}  // namespace semipic
