// Fetches the next cell's particles into the cache a few at a time, while the present cell is being computed.
// Bins are too short, and the columns too many, for the processor's own prefetcher.
#pragma once

#include <array>
#include <cstddef>

#include "lib/data/particles.hpp"

namespace semipic::cpu {

class Lookahead {
 public:
  /// Fetches nothing.
  Lookahead() = default;
  Lookahead(const Particles& particles, const Selection& selection)
      : selection_(selection),
        species_(particles.grid().species),
        offset_bytes_(size_of(particles.offset[0].scalar())),
        velocity_bytes_(size_of(particles.velocity[0].scalar())),
        charge_(particles.charge.data()) {
    for (int axis = 0; axis < 3; ++axis) {
      offset_[axis] = particles.offset[axis].bytes().data();
      velocity_[axis] = particles.velocity[axis].bytes().data();
    }
  }

  void aim_at(std::uint32_t cell_number) {
    next_bin_ = cell_number * species_;
    end_bin_ = next_bin_ + species_;
    slot_ = end_slot_ = 0;
  }

  /// Keeps pace with work on `particles` of the present cell.
  SEMIPIC_HD void advance(Slot particles) {
    for (Slot done = 0; done < particles && find_line(); done += slots_per_line) {
      SEMIPIC_UNROLL
      for (int axis = 0; axis < 3; ++axis) {
        fetch(offset_[axis] + slot_ * offset_bytes_);
        fetch(velocity_[axis] + slot_ * velocity_bytes_);
      }
      fetch(charge_ + slot_);
      slot_ += slots_per_line;
    }
  }

  void finish() { advance(no_bin - slots_per_line); }

 private:
  static constexpr Slot slots_per_line = 8;

  SEMIPIC_HD static void fetch(const void* address) {
    constexpr int to_second_level = 2;
    __builtin_prefetch(address, 0, to_second_level);
  }

  SEMIPIC_HD bool find_line() {
    for (; slot_ >= end_slot_; ++next_bin_) {
      if (next_bin_ == end_bin_) return false;
      slot_ = selection_.first_of(next_bin_) / slots_per_line * slots_per_line;
      end_slot_ = selection_.end_of(next_bin_);
    }
    return true;
  }

  Selection selection_;
  Bin species_ = 0;
  std::array<const std::byte*, 3> offset_{}, velocity_{};
  std::size_t offset_bytes_ = 0, velocity_bytes_ = 0;
  const double* charge_ = nullptr;

  Bin next_bin_ = 0, end_bin_ = 0;
  Slot slot_ = 0, end_slot_ = 0;
};

}  // namespace semipic::cpu
