#include "tests/emulator/scheduler.hpp"

#include <algorithm>
#include <boost/context/fiber.hpp>
#include <boost/context/pooled_fixedsize_stack.hpp>
#include <numeric>
#include <random>
#include <string>
#include <string_view>
#include <vector>

#include "lib/core/error.hpp"

namespace semipic::emulator {
namespace {

using boost::context::fiber;

constexpr std::size_t stack_bytes = std::size_t{128} << 10;
constexpr const char* block_barrier = "__syncthreads";
constexpr const char* finished = "the kernel's end";

/// The same orders in every run of the program, so that a failure can be repeated.
std::vector<int> shuffled(std::size_t count) {
  static std::minstd_rand random;
  std::vector<int> order(count);
  std::iota(order.begin(), order.end(), 0);
  std::shuffle(order.begin(), order.end(), random);
  return order;
}

struct Thread {
  fiber own, scheduler;
  const char* waits_at = nullptr;
  int meetings = 0;
};

class Block {
 public:
  Block(int lanes, int threads, const std::function<void()>& kernel)
      : lanes_(lanes), threads_(threads), parcels_(2 * threads_.size()), lane_order_(shuffled(lanes)) {
    static boost::context::pooled_fixedsize_stack stacks(stack_bytes);
    for (Thread& thread : threads_) {
      thread.own = fiber(std::allocator_arg, stacks, [&](fiber&& scheduler) {
        thread.scheduler = std::move(scheduler);
        kernel();
        thread.waits_at = finished;
        return std::move(thread.scheduler);
      });
    }
  }

  void run() {
    const auto is_running = [](const Thread& thread) { return thread.waits_at != finished; };
    while (std::ranges::any_of(threads_, is_running)) {
      for (const int warp : shuffled((threads_.size() + lanes_ - 1) / lanes_)) {
        while (run_to_meeting(warp * lanes_)) continue;
      }
    }
  }

  void wait_at(const char* what) {
    Thread& thread = threads_[place.thread.x];
    thread.waits_at = what;
    thread.scheduler = std::move(thread.scheduler).resume();
  }

  /// Meetings alternate between two sets of parcels, as one lane may reach the next before another has read.
  const Parcel* meet_warp(const char* what, const Parcel& own) {
    const unsigned thread = place.thread.x;
    Parcel* set = &parcels_[threads_[thread].meetings++ % 2 * threads_.size()];
    set[thread] = own;
    wait_at(what);
    return set + thread / lanes_ * lanes_;
  }

 private:
  /// Gives each lane of a warp one turn. True if they have met among themselves, and can go on at once.
  bool run_to_meeting(int first) {
    const int lanes = std::min<int>(lanes_, static_cast<int>(threads_.size()) - first);
    for (const int lane : lane_order_) {
      if (lane >= lanes || threads_[first + lane].waits_at == finished) continue;
      place.thread.x = first + lane;
      threads_[first + lane].own = std::move(threads_[first + lane].own).resume();
    }
    const auto begin = threads_.begin() + first;
    const auto end = begin + lanes;
    const auto meeting = std::find_if(begin, end, [](const Thread& thread) {
      return thread.waits_at != finished && thread.waits_at != block_barrier;
    });
    if (meeting == end) return false;
    const auto stray = std::find_if(begin, end, [&](const Thread& thread) {
      return thread.waits_at != meeting->waits_at && std::string_view(thread.waits_at) != meeting->waits_at;
    });
    if (stray == end && lanes == lanes_) return true;
    throw Failure("the emulated GPU failed in block " + std::to_string(place.block.x) + ": lane " +
                  std::to_string(meeting - begin) + " is at " + meeting->waits_at + ", but lane " +
                  std::to_string(stray - begin) +
                  (stray == end ? " does not exist" : std::string(" is at ") + stray->waits_at));
  }

  int lanes_;
  std::vector<Thread> threads_;
  std::vector<Parcel> parcels_;
  std::vector<int> lane_order_;
};

Block* running = nullptr;

}  // namespace

void run_grid(int lanes, std::size_t blocks, int threads, const std::function<void()>& kernel) {
  place.blocks.x = static_cast<unsigned>(blocks);
  for (const int number : shuffled(blocks)) {
    place.block.x = number;
    Block block(lanes, threads, kernel);
    running = &block;
    block.run();
  }
  running = nullptr;
}

void meet_block() { running->wait_at(block_barrier); }

const Parcel* meet_warp(const char* what, const Parcel& own) { return running->meet_warp(what, own); }

}  // namespace semipic::emulator
