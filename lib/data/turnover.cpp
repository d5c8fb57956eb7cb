// The members of Particles by which a store gains and loses particles, and keeps count of them.
#include <algorithm>
#include <map>

#include "lib/data/store_kernels.hpp"
#include "lib/data/turnover_kernels.hpp"

namespace semipic {
namespace {

using detail::Counted;
using detail::TurnoverKernels;

void count_records(const Particles& particles, RecordSpan records, Counted counted, double* sums,
                   detail::Exchange& exchange) {
  const int species = particles.grid().species;
  for (int s = 0; s < species; ++s) {
    kernels<TurnoverKernels>(particles.exec()).tally(particles, records, s, counted, sums + 2 * s);
  }
  particles.exec().synchronize();
  for (int s = 0; s < species; ++s) {
    exchange.particles += static_cast<std::int64_t>(sums[2 * s]);
    exchange.energy[s] += sums[2 * s + 1];
  }
}

struct Moves {
  std::vector<Slot> to, from;

  /// Plans to fill the holes in a stretch of slots from its end.
  void fill(std::vector<Slot> holes, Slot end) {
    std::ranges::sort(holes);
    const Slot new_end = end - static_cast<Slot>(holes.size());
    auto hole = holes.begin();
    for (Slot slot = new_end; slot < end; ++slot) {
      if (std::ranges::binary_search(holes, slot)) continue;
      to.push_back(*hole++);
      from.push_back(slot);
    }
  }

  void carry_out(Particles& particles) const {
    Executor& exec = particles.exec();
    const Array<Slot> targets(exec, to), sources(exec, from), ones(exec, std::vector<Slot>(to.size(), 1));
    const auto copy = [&](auto& array, std::size_t width) {
      kernels<StoreKernels>(exec).copy_segments(exec, array.data(), array.data(), width,
                                                {targets.data(), sources.data(), ones.data(), to.size()});
    };
    particles.for_each_attribute(copy);
    if (particles.storage() == Storage::list) copy(particles.key, sizeof(Bin));
  }
};

}  // namespace

void Particles::insert(RecordSpan records) {
  if (records.size == 0) return;
  count_records(*this, records, Counted::local, tallies_.data(), gained);
  add(records);
}

void Particles::insert(const std::vector<ParticleRecord>& records) {
  const Array<ParticleRecord> on_device(*exec_, records);
  insert({on_device.data(), on_device.size()});
}

void Particles::erase(std::vector<std::uint64_t> ids) {
  if (ids.empty() || size == 0) return;
  std::ranges::sort(ids);
  const Array<detail::FoundParticle> found(*exec_, std::vector<detail::FoundParticle>(ids.size()));
  kernels<TurnoverKernels>(*exec_).find(*this, Array<std::uint64_t>(*exec_, ids), found.data());

  std::map<Bin, std::vector<Slot>> holes;  // a list counts as one bin
  for (const auto& [record, slot, bin] : found.download()) {
    if (bin == no_bin) continue;
    holes[storage_ == Storage::list ? 0 : bin].push_back(slot);
    lost.energy[record.species] += grid_.box.law.energy(record.charge, record.velocity);
    ++lost.particles;
  }
  if (holes.empty()) return;

  Moves moves;
  if (storage_ == Storage::list) {
    moves.fill(holes[0], size);
    binned = 0;
    shares_measured = 0;
  } else {
    const std::vector<Slot> begins = begin.download();
    std::vector<Slot> counts = count.download();
    for (const auto& [bin, slots] : holes) {
      moves.fill(slots, begins[bin] + counts[bin]);
      counts[bin] -= static_cast<Slot>(slots.size());
    }
    count.upload(counts);
    exec_->synchronize();
  }
  moves.carry_out(*this);
  for (const auto& [bin, slots] : holes) size -= static_cast<Slot>(slots.size());
  changed = true;
}

void Particles::count_removed() {
  gained = lost = {0, std::vector<double>(grid_.species)};
  const bool removes = grid_.box.exits != 0 || grid_.near_absorber != nullptr;
  if (!removes || outbox_size == 0) return;
  count_records(*this, leavers(), Counted::removed, tallies_.data(), lost);
  if (!keeps_order() || lost.particles == 0) return;
  // Their energy has been summed in the order of the outbox, so it is summed again in that of their ids.
  const auto removed = static_cast<std::size_t>(std::exchange(lost, gained).particles);
  removed_.reserve(removed);
  kernels<TurnoverKernels>(*exec_).copy_removed(*exec_, leavers(), removed_.data());
  order_.by_id(removed_.data(), removed);
  count_records(*this, {removed_.data(), removed}, Counted::removed, tallies_.data(), lost);
}

void Particles::count_newcomers(RecordSpan records) {
  if (records.size > 0) count_records(*this, records, Counted::kept, tallies_.data(), gained);
}

std::uint64_t Particles::id_limit() const {
  constexpr std::size_t threads = 1 << 16;
  Array<std::uint64_t> limits(*exec_, threads);
  kernels<TurnoverKernels>(*exec_).limit_ids(*this, limits);
  return std::ranges::max(limits.download());
}

}  // namespace semipic
