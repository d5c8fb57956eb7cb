#include "lib/data/particles.hpp"

#include <algorithm>
#include <numeric>
#include <string>

#include "lib/core/error.hpp"
#include "lib/data/bin_room.hpp"
#include "lib/data/store_kernels.hpp"
#include "lib/exec/counting.hpp"

namespace semipic {
namespace {

/// Free slots, as a share of those in use. The share doubles while new layouts follow each other closely, as
/// in a plasma that moves, and shrinks again when they do not.
constexpr double least_free_share = 0.02;
constexpr double most_free_share = 0.32;
constexpr int adds_between_close_layouts = 64;
/// So that a few bins of a small store can overflow without a new layout.
constexpr double least_free_slots = 256;

constexpr double list_growth = 1.125;

/// Leaves room for a kernel's last stride past the end.
constexpr std::uint64_t most_slots = no_bin - 1024;

std::uint64_t attribute_bytes(Precision precision) {
  const PrecisionRow row = row_of(precision);
  return 3 * size_of(row.position) + 3 * size_of(row.velocity) + 2 * sizeof(double);
}

/// The free slots and the lead of a sliding list. With its keys and its sort's working arrays, they bring it
/// to just under 1.4 times the bare particles.
class SlidingRoom {
 public:
  explicit SlidingRoom(Precision precision) {
    constexpr double most = 1.375, sort_bytes = 9;
    const auto bare = static_cast<double>(attribute_bytes(precision));
    third_ = ((most * bare - sort_bytes) / (bare + sizeof(Bin)) - 1) / 3;
  }

  std::uint64_t free_slots(std::uint64_t particles) const {
    return whole_units(third_ * static_cast<double>(particles));
  }
  std::uint64_t capacity_for(std::uint64_t particles) const { return particles + free_slots(particles); }
  std::uint64_t lead(std::uint64_t capacity) const { return 2 * free_slots(capacity); }

  /// Leaves room within the lead for a move to the next plane of cells, if a short wave can.
  std::uint64_t wave(std::uint64_t particles, Int3 cells) const {
    constexpr double shortest = 0.125, longest = 0.75, planes_reached = 1.25;
    const int planes = cells.z > 1 ? cells.z : cells.y > 1 ? cells.y : cells.x;
    const double share = 1 - planes_reached / planes / (2 * third_);
    return whole_units((share < shortest ? longest : std::min(share, longest)) * 2 * third_ *
                       static_cast<double>(particles));
  }

 private:
  /// At least one.
  static std::uint64_t whole_units(double slots) {
    return (static_cast<std::uint64_t>(slots) / wave_unit + 1) * wave_unit;
  }

  double third_;
};

std::vector<double> betas_of(const Problem& problem) {
  std::vector<double> betas;
  for (const Species& species : problem.species) betas.push_back(species.charge_to_mass * problem.dt / 2);
  return betas;
}

std::uint64_t with_free_slots(double used, double share) {
  return static_cast<std::uint64_t>(used + std::max(share * used, least_free_slots));
}

}  // namespace

Particles::Particles(Executor& exec, const Problem& problem, const Layout& layout, Precision precision,
                     Storage storage)
    : charge(exec, 0),
      id(exec, 0),
      key(exec, 0),
      outbox(exec, 0),
      share_energy(exec, 0),
      gained{0, std::vector<double>(problem.species.size())},
      lost(gained),
      part_lists(exec, 0),
      exec_(&exec),
      grid_(bin_grid_of(problem, layout)),
      precision_(precision),
      storage_(storage),
      free_share_(least_free_share),
      betas_(exec, betas_of(problem)),
      record_bins_(exec, 0),
      record_ranks_(exec, 0),
      moves_(exec, 0),
      tallies_(exec, std::max<std::size_t>(tally_count, 2 * problem.species.size()), Space::pinned),
      order_(exec),
      removed_(exec, 0) {
  if (product(grid_.cells) * grid_.species >= no_bin) {
    throw Unsupported("one rank would have 2^32 or more bins (cells times species); use more ranks");
  }
  for (RealArray& array : offset) array = RealArray(exec, row_of(precision).position, 0);
  for (RealArray& array : velocity) array = RealArray(exec, row_of(precision).velocity, 0);
  const auto zero_for_each_bin = [&]<class T>(Array<T>& array) {
    array = Array<T>(exec, grid_.bin_count());
    array.zero();
  };
  zero_for_each_bin(begin);
  zero_for_each_bin(count);
  if (storage == Storage::bins) {
    zero_for_each_bin(room);
    zero_for_each_bin(arriving_);
    zero_for_each_bin(bin_energy);
  }
}

Selection Particles::all() const {
  if (storage_ == Storage::bins) return {begin.data(), count.data()};
  return {binned > 0 ? begin.data() : nullptr, count.data(), nullptr, key.data(), binned, size};
}

void Particles::make_sliding() {
  if (storage_ != Storage::list || capacity_ > 0)
    throw std::logic_error("only an empty list can be made to slide");
  sliding_ = true;
}

void Particles::slide() {
  for_each_attribute([](auto& array, std::size_t /*width*/) { array.slide(); });
  key.slide();
  lead_is_below_ = !lead_is_below_;
}

void Particles::keep_slots_free() {
  const SlidingRoom sliding(precision_);
  if (capacity_ - size < sliding.free_slots(size) / 2) grow_list(sliding.capacity_for(size));
}

Slot Particles::wave() const { return static_cast<Slot>(SlidingRoom(precision_).wave(size, grid_.cells)); }

void Particles::keep_order(Backend backend) {
  if (storage_ == Storage::bins && is_gpu(backend)) room_unit_ = repeatable_room_unit(backend);
}

void Particles::reserve(const std::vector<Slot>& expected) {
  if (sliding_) {
    grow_list(SlidingRoom(precision_)
                  .capacity_for(std::accumulate(expected.begin(), expected.end(), std::uint64_t{0})));
  } else if (storage_ == Storage::list) {
    grow_list(with_free_slots(std::accumulate(expected.begin(), expected.end(), 0.0), least_free_share));
  } else {
    arriving_.upload(expected);
    lay_out_bins();
  }
}

void Particles::file(RecordSpan records, bool by_id) {
  if (records.size == 0) return;
  record_bins_.reserve(records.size);
  record_ranks_.reserve(records.size + 1);
  if (storage_ == Storage::list) {
    append_to_list(records);
    // Scratch for a whole load would break a sliding list's bound on memory.
    if (sliding_ && records.size > capacity_ / 8) record_bins_ = {*exec_, 0}, record_ranks_ = {*exec_, 0};
    return;
  }
  adds_since_layout_ = std::min(adds_since_layout_ + 1, adds_between_close_layouts);
  if (!insert_few(records, by_id)) insert_in_bins(records, by_id);
}

void Particles::add(const std::vector<ParticleRecord>& records) {
  const Array<ParticleRecord> on_device(*exec_, records);
  add({on_device.data(), on_device.size()});
}

std::vector<ParticleRecord> Particles::download(std::uint64_t first, std::uint64_t number) const {
  Array<Slot> numbers(*exec_, storage_ == Storage::bins ? count.size() : 0);
  kernels<Counting>(*exec_).exclusive_scan(*exec_, count.data(), numbers.size(), numbers.data());
  const Array<ParticleRecord> records(*exec_, number);
  kernels<StoreKernels>(*exec_).read(*this, numbers.data(), static_cast<Slot>(first), number, records.data());
  return records.download();
}

std::uint64_t Particles::estimate_bytes(std::uint64_t particles, std::uint64_t bins, Precision precision,
                                        Storage storage) {
  const std::uint64_t per_slot = attribute_bytes(precision);
  if (storage == Storage::list) {
    return with_free_slots(static_cast<double>(particles), least_free_share) * (per_slot + sizeof(Bin)) +
           bins * 2 * sizeof(Slot);
  }
  const auto bin_count = static_cast<double>(std::max<std::uint64_t>(bins, 1));
  const double rooms = bin_count * room_for_mean(static_cast<double>(particles) / bin_count);
  return with_free_slots(rooms, least_free_share) * per_slot + bins * (4 * sizeof(Slot) + sizeof(double));
}

std::uint64_t Particles::estimate_sliding_bytes(std::uint64_t particles, std::uint64_t bins,
                                                Precision precision) {
  const SlidingRoom room(precision);
  const std::uint64_t capacity = room.capacity_for(particles);
  return (capacity + room.lead(capacity)) * (attribute_bytes(precision) + sizeof(Bin)) +
         bins * 2 * sizeof(Slot);
}

void Particles::set_capacity(std::uint64_t slots) {
  if (slots > most_slots) {
    throw Unsupported("one rank would need room for " + std::to_string(slots) + " particles, and can index " +
                      std::to_string(most_slots) + "; use more ranks");
  }
  capacity_ = static_cast<Slot>(slots);
}

void Particles::grow_list(std::uint64_t slots) {
  const std::uint64_t lead = sliding_ ? SlidingRoom(precision_).lead(slots) : 0;
  set_capacity(slots + lead);
  lead_ = static_cast<Slot>(lead);
  capacity_ -= lead_;
  lead_is_below_ = false;
  const auto grow = [&](auto& array, std::size_t width) {
    Array<std::byte> larger(*exec_, (slots + readable_past_end + lead) * width);
    larger.set_aside(lead * width);
    exec_->copy(larger.data(), array.data(), size * width);
    array.swap(larger);
  };
  for_each_attribute(grow);
  grow(key, sizeof(Bin));
}

void Particles::append_to_list(RecordSpan records) {
  const StoreKernels& store = kernels<StoreKernels>(*exec_);
  Slot* ranks = record_ranks_.data();
  store.find_bins(*this, records, record_bins_.data(), ranks);
  exec_->zero(ranks + records.size, sizeof(Slot));
  kernels<Counting>(*exec_).exclusive_scan(*exec_, ranks, records.size + 1, ranks);
  const std::uint64_t new_size = std::uint64_t{size} + record_ranks_.download(records.size, 1).front();
  if (new_size == size) return;
  if (new_size > capacity_) {
    grow_list(sliding_ ? SlidingRoom(precision_).capacity_for(new_size)
                       : std::max(new_size, static_cast<std::uint64_t>(list_growth * capacity_)));
  }
  shares_measured = 0;
  store.place(*this, records, record_bins_.data(), ranks);
  size = static_cast<Slot>(new_size);
}

bool Particles::insert_few(RecordSpan records, bool by_id) {
  using detail::FewArrivals;
  const bool few = records.size <= FewArrivals::most_records && count.size() <= FewArrivals::most_bins;
  if (!exec_->on_gpu() || !few || capacity_ == 0) return false;
  gpu_kernels<FewArrivals>().file(*this, records, by_id, record_ranks_.data(), tallies_.data());
  exec_->synchronize();
  if (*tallies_.data() < 0) return false;
  size += static_cast<Slot>(*tallies_.data());
  return true;
}

void Particles::insert_in_bins(RecordSpan records, bool by_id) {
  const StoreKernels& store = kernels<StoreKernels>(*exec_);
  store.find_bins(*this, records, record_bins_.data(), nullptr);
  arriving_.zero();
  kernels<Counting>(*exec_).rank_scattered(*exec_, record_bins_.data(), records.size, grid_.bin_count(),
                                           arriving_.data(), record_ranks_.data());
  if (keeps_order()) {
    order_.within_bins({records, record_bins_.data(), arriving_.data(), grid_.bin_count(), by_id},
                       record_ranks_.data());
  }
  store.tally(*this, arriving_.data(), tallies_.data());
  exec_->synchronize();
  const auto added = static_cast<Slot>(tallies_.data()[arrivals]);
  const double wanted = tallies_.data()[slots_for_full_bins];

  if (wanted > capacity_ - first_free_) {
    const bool close = capacity_ > 0 && adds_since_layout_ < adds_between_close_layouts;
    free_share_ = std::clamp(close ? 2 * free_share_ : free_share_ / 2, least_free_share, most_free_share);
    lay_out_bins();
  } else if (wanted > 0) {
    move_full_bins(static_cast<Slot>(tallies_.data()[full_bins]), static_cast<Slot>(wanted));
  }
  store.place_in_bins(*this, records, record_bins_.data(), record_ranks_.data(), arriving_.data());
  size += added;
}

void Particles::move_full_bins(Slot bins, Slot slots) {
  const StoreKernels& store = kernels<StoreKernels>(*exec_);
  constexpr std::size_t cursors = 2;
  moves_.reserve(cursors + 3 * std::size_t{bins});
  exec_->zero(moves_.data(), cursors * sizeof(Slot));
  Slot* to = moves_.data() + cursors;
  Slot* from = to + bins;
  Slot* length = from + bins;
  store.rehouse_full_bins(*this, arriving_.data(), first_free_, moves_.data(), to, from, length);
  for_each_attribute([&](auto& array, std::size_t width) {
    store.copy_segments(*exec_, array.data(), array.data(), width, {to, from, length, bins});
  });
  first_free_ += slots;
}

// One attribute is copied at a time, so the peak is one array above the new size.
void Particles::lay_out_bins() {
  const StoreKernels& store = kernels<StoreKernels>(*exec_);
  store.plan_rooms(*this, arriving_.data(), tallies_.data());
  exec_->synchronize();
  const double rooms = tallies_.data()[0];
  set_capacity(with_free_slots(rooms, free_share_));
  first_free_ = static_cast<Slot>(rooms);
  adds_since_layout_ = 0;

  Array<Slot> new_begin(*exec_, room.size());
  kernels<Counting>(*exec_).exclusive_scan(*exec_, room.data(), room.size(), new_begin.data());
  for_each_attribute([&](auto& array, std::size_t width) {
    Array<std::byte> moved(*exec_, (std::size_t{capacity_} + readable_past_end) * width);
    if (size > 0) {
      store.copy_segments(*exec_, moved.data(), array.data(), width,
                          {new_begin.data(), begin.data(), count.data(), count.size()});
    }
    array.swap(moved);
  });
  begin.swap(new_begin);
}

}  // namespace semipic
