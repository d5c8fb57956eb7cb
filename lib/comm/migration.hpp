// Carries particles to the ranks that own their cells, however far away. Every call is collective.
#pragma once

#include "lib/comm/channel.hpp"
#include "lib/comm/communicator.hpp"
#include "lib/comm/domain.hpp"
#include "lib/comm/migration_kernels.hpp"
#include "lib/data/record_order.hpp"
#include "lib/exec/array.hpp"

namespace semipic {

class Migration {
 public:
  Migration(Executor& exec, const Domain& domain, const Communicator& communicator, Channel channel,
            Sent& sent, bool repeatable = false);

  /// Starts sending the relocated records that lie in another rank's box, and ignores the others. `records`
  /// stays unchanged until `finish`. On one rank without `self_exchange` this does nothing; with it,
  /// the records next to a periodic end make a round trip through the transport, and none arrive.
  void begin(RecordSpan records);
  /// True from a `begin` that did something until `finish`.
  bool in_flight() const { return in_flight_; }
  /// The arrivals, in device memory, until the next `begin`; none if nothing was in flight. On the CPU their
  /// order depends only on the order of the records sent; a repeatable run's GPU orders them by id.
  RecordSpan finish();

 private:
  std::vector<std::uint64_t> pick(RecordSpan records);
  void pack(RecordSpan records, const std::vector<std::uint64_t>& leaving);
  void round_trip(RecordSpan records, Slot count);
  void send(const std::vector<std::uint64_t>& leaving);
  MigrantLists lists(RecordSpan records) const;

  Executor& exec_;
  const Domain& domain_;
  const Communicator& communicator_;
  Channel channel_;
  Sent& sent_;
  Array<Slot> picked_, tallies_;
  Array<ParticleRecord> outgoing_, incoming_;
  std::size_t arrivals_ = 0;
  bool in_flight_ = false;
  bool repeatable_;
  RecordOrder order_;
};

}  // namespace semipic
