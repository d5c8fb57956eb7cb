// Migration in one hop: the ranks exchange counts, then each sends at most one message to each other.
#include "lib/comm/migration.hpp"

#include <numeric>

namespace semipic {
namespace {

std::uint64_t total_of(const std::vector<std::uint64_t>& counts) {
  return std::accumulate(counts.begin(), counts.end(), std::uint64_t{0});
}

Batch batch_of(const Array<ParticleRecord>& records, const std::vector<std::uint64_t>& counts) {
  Batch batch{reinterpret_cast<std::byte*>(records.data()), {}};
  for (int rank = 0; rank < static_cast<int>(counts.size()); ++rank) {
    if (counts[rank] > 0) batch.messages.push_back({rank, counts[rank] * sizeof(ParticleRecord)});
  }
  return batch;
}

}  // namespace

Migration::Migration(Executor& exec, const Domain& domain, const Communicator& communicator, Channel channel,
                     Sent& sent, bool repeatable)
    : exec_(exec),
      domain_(domain),
      communicator_(communicator),
      channel_(std::move(channel)),
      sent_(sent),
      picked_(exec, 0),
      tallies_(exec, communicator.size() + 1),
      outgoing_(exec, 0),
      incoming_(exec, 0),
      repeatable_(repeatable),
      order_(exec) {}

void Migration::begin(RecordSpan records) {
  const bool alone = communicator_.size() == 1;
  if (alone && !domain_.self_exchange()) return;
  in_flight_ = true;
  const std::vector<std::uint64_t> leaving = pick(records);
  outgoing_.reserve(total_of(leaving));
  if (alone) return round_trip(records, static_cast<Slot>(leaving[0]));
  pack(records, leaving);
  send(leaving);
  channel_.dispatch();
}

RecordSpan Migration::finish() {
  channel_.finish();
  in_flight_ = false;
  if (repeatable_ && exec_.on_gpu()) order_.by_id(incoming_.data(), arrivals_);
  return {incoming_.data(), std::exchange(arrivals_, 0)};
}

MigrantLists Migration::lists(RecordSpan records) const {
  const Layout& layout = domain_.layout();
  Int3 first = layout.first;
  Int3 end = first + layout.particle_cells(domain_.shape());
  for (int axis = 0; axis < 3; ++axis) {
    // A rank that is its own neighbour sends the outermost layers.
    if (communicator_.size() == 1 && layout.low[axis] == Edge::neighbour) ++first[axis], --end[axis];
  }
  return {records, domain_.split(), first, end, picked_.data(), tallies_.data()};
}

/// Returns how many records go to each rank.
std::vector<std::uint64_t> Migration::pick(RecordSpan records) {
  if (records.size == 0) return std::vector<std::uint64_t>(communicator_.size());
  picked_.reserve(records.size);
  tallies_.zero();
  kernels<MigrationKernels>(exec_).pick(exec_, lists(records));
  const std::vector<Slot> counts = tallies_.download(0, communicator_.size());
  return {counts.begin(), counts.end()};
}

void Migration::pack(RecordSpan records, const std::vector<std::uint64_t>& leaving) {
  std::vector<Slot> firsts(leaving.size());
  std::exclusive_scan(leaving.begin(), leaving.end(), firsts.begin(), std::uint64_t{0});
  tallies_.upload(firsts);
  kernels<MigrationKernels>(exec_).pack(exec_, lists(records), static_cast<Slot>(total_of(leaving)),
                                        outgoing_.data());
}

void Migration::send(const std::vector<std::uint64_t>& leaving) {
  const std::vector<std::uint64_t> arriving = communicator_.all_to_all(leaving);
  arrivals_ = total_of(arriving);
  incoming_.reserve(arrivals_);
  channel_.start(batch_of(outgoing_, leaving), batch_of(incoming_, arriving), Channel::Mode::background,
                 sent_);
}

/// The records are taken out and put back from what arrives, so a faulty transport spoils the run's answer.
void Migration::round_trip(RecordSpan records, Slot count) {
  const MigrationKernels& kernel = kernels<MigrationKernels>(exec_);
  kernel.swap(exec_, lists(records), count, outgoing_.data());
  send({count});
  channel_.finish();
  kernel.swap(exec_, lists(records), count, incoming_.data());
  arrivals_ = 0;
}

}  // namespace semipic
