// Runs a GPU kernel on one CPU thread, with a fibre for each of its threads.
//
// A lane runs alone until it meets the others of its warp, and a warp until it meets its block. Lanes, warps
// and blocks take their turns in shuffled order. So a thread that reads what another wrote, with no barrier
// between, gets a stale value or one from the future, and the result is wrong.
#pragma once

#include <array>
#include <cstddef>
#include <cstring>
#include <functional>

namespace semipic::emulator {

struct Index {
  unsigned x = 0;
};

/// Of the thread that is running.
struct Place {
  Index thread, block, blocks;
};
inline Place place;

/// Throws Failure if the lanes of a warp do not all reach the same meeting.
void run_grid(int lanes, std::size_t blocks, int threads, const std::function<void()>& kernel);

void meet_block();

/// What a lane brings to a meeting of its warp.
using Parcel = std::array<std::byte, 48>;

/// Waits for every lane, and returns their parcels, which last until the next meeting. `what` names the
/// operation.
const Parcel* meet_warp(const char* what, const Parcel& own);

/// Returns a function from a lane to the value that it brought.
template <class T>
auto exchange(const char* what, const T& own) {
  static_assert(sizeof(T) <= sizeof(Parcel));
  Parcel parcel;
  std::memcpy(parcel.data(), &own, sizeof(T));
  return [all = meet_warp(what, parcel)](int lane) {
    T value;
    std::memcpy(&value, all[lane].data(), sizeof(T));
    return value;
  };
}

}  // namespace semipic::emulator
