// What the CUDA and HIP stand-ins share: the language's keywords, and a runtime whose device memory is the
// host's and whose streams finish each call at once. The includer defines EMULATED(name) to add its prefix.
#pragma once

#include <algorithm>
#include <bit>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <numeric>
#include <string>
#include <vector>

#include "tests/emulator/matrix_models.hpp"
#include "tests/emulator/scheduler.hpp"

#define __host__
#define __device__
#define __global__
#define __launch_bounds__(...)
#define __shared__ static  // blocks run one after another
#define threadIdx semipic::emulator::place.thread
#define blockIdx semipic::emulator::place.block
#define gridDim semipic::emulator::place.blocks

using std::max;
using std::min;

inline int __float_as_int(float value) { return std::bit_cast<int>(value); }
inline float __int_as_float(int bits) { return std::bit_cast<float>(bits); }
inline long long __double_as_longlong(double value) { return std::bit_cast<long long>(value); }
inline double __longlong_as_double(long long bits) { return std::bit_cast<double>(bits); }
inline float __fdividef(float a, float b) { return a / b; }
inline void __threadfence() {}
inline void __syncthreads() { semipic::emulator::meet_block(); }

template <class T>
T atomicAdd(T* address, T value) {
  const T old = *address;
  *address += value;
  return old;
}

inline unsigned atomicMax(unsigned* address, unsigned value) {
  const unsigned old = *address;
  *address = std::max(old, value);
  return old;
}

namespace semipic::emulator {

inline constexpr int lanes = SEMIPIC_EMULATED_LANES;

inline int lane() { return static_cast<int>(place.thread.x % lanes); }

inline void launch(void* /*stream*/, std::size_t blocks, int threads, const std::function<void()>& kernel) {
  run_grid(lanes, blocks, threads, kernel);
}

inline std::uint64_t ballot(bool vote) {
  const auto votes = exchange("a ballot", vote);
  std::uint64_t mask = 0;
  for (int other = 0; other < lanes; ++other) mask |= std::uint64_t{votes(other)} << other;
  return mask;
}

/// Both vendors take the source modulo the width.
template <class T>
T shuffle(T value, int source) {
  return exchange("a shuffle", value)(source & (lanes - 1));
}

inline void sync_lanes() { meet_warp("warp::sync", {}); }

struct Properties {
  std::string name = "emulated GPU of " + std::to_string(lanes) + " lanes";
  int major = 9, minor = 0, multiProcessorCount = 2;
  std::size_t totalGlobalMem = std::size_t{4} << 30;
  int pciDomainID = 0, pciBusID = 0, pciDeviceID = 0;
  struct {
    char bytes[16] = {};
  } uuid;
};

enum Status { success, out_of_memory, no_device };

/// New memory is all ones: NaNs, and indices far out of range.
inline Status allocate(void** data, std::size_t bytes) {
  if (bytes > Properties{}.totalGlobalMem || posix_memalign(data, 256, bytes) != 0) return out_of_memory;
  std::memset(*data, 0xff, bytes);
  return success;
}

inline Status release(void* data) {
  std::free(data);
  return success;
}

/// A library's scan: the first call, with no scratch, only asks how much it needs.
inline Status exclusive_scan(void* scratch, std::size_t& bytes, const std::uint32_t* values,
                             std::uint32_t* sums, std::size_t size) {
  bytes = 1;
  if (scratch != nullptr) std::exclusive_scan(values, values + size, sums, std::uint32_t{0});
  return success;
}

/// A library's stable sort, which leaves its result in the second pair of arrays and swaps the two.
inline Status sort_pairs(void* scratch, std::size_t& bytes, std::uint32_t* (&keys)[2],
                         std::uint32_t* (&values)[2], std::uint32_t size, int bits) {
  bytes = 1;
  if (scratch == nullptr) return success;
  std::vector<std::uint32_t> order(size);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::uint32_t i) { return keys[0][i] << (32 - bits); });
  for (std::uint32_t i = 0; i < size; ++i) keys[1][i] = keys[0][order[i]], values[1][i] = values[0][order[i]];
  std::swap(keys[0], keys[1]);
  std::swap(values[0], values[1]);
  return success;
}

inline constexpr auto do_nothing = [](auto&&... /*arguments*/) { return success; };

}  // namespace semipic::emulator

using EMULATED(Error_t) = semipic::emulator::Status;
struct EMULATED(FuncAttributes) {};
using EMULATED(Stream_t) = void*;
using EMULATED(Event_t) = std::chrono::steady_clock::time_point*;
inline constexpr auto EMULATED(Success) = semipic::emulator::success;
inline constexpr auto EMULATED(ErrorMemoryAllocation) = semipic::emulator::out_of_memory;
inline constexpr auto EMULATED(ErrorNoDevice) = semipic::emulator::no_device;
inline constexpr int EMULATED(StreamNonBlocking) = 0, EMULATED(EventDisableTiming) = 0,
                     EMULATED(MemcpyDefault) = 0;

inline constexpr auto EMULATED(GetLastError) = semipic::emulator::do_nothing;
inline constexpr auto EMULATED(DriverGetVersion) = semipic::emulator::do_nothing;
inline constexpr auto EMULATED(FuncGetAttributes) = semipic::emulator::do_nothing;
inline constexpr auto EMULATED(SetDevice) = semipic::emulator::do_nothing;
inline constexpr auto EMULATED(GetDeviceProperties) = semipic::emulator::do_nothing;
inline constexpr auto EMULATED(DeviceGetStreamPriorityRange) = semipic::emulator::do_nothing;
inline constexpr auto EMULATED(DeviceSynchronize) = semipic::emulator::do_nothing;
inline constexpr auto EMULATED(StreamCreateWithPriority) = semipic::emulator::do_nothing;
inline constexpr auto EMULATED(StreamDestroy) = semipic::emulator::do_nothing;
inline constexpr auto EMULATED(StreamSynchronize) = semipic::emulator::do_nothing;
inline constexpr auto EMULATED(StreamWaitEvent) = semipic::emulator::do_nothing;
inline constexpr auto EMULATED(EventSynchronize) = semipic::emulator::do_nothing;
inline constexpr auto EMULATED(Malloc) = semipic::emulator::allocate;
inline constexpr auto EMULATED(Free) = semipic::emulator::release;

inline const char* EMULATED(GetErrorName)(EMULATED(Error_t) status) {
  return status == EMULATED(Success) ? "success" : "out of memory";
}
inline constexpr auto EMULATED(GetErrorString) = EMULATED(GetErrorName);

inline EMULATED(Error_t) EMULATED(GetDeviceCount)(int* count) {
  *count = 1;
  return EMULATED(Success);
}
inline EMULATED(Error_t) EMULATED(MemsetAsync)(void* data, int value, std::size_t bytes, void* /*stream*/) {
  std::memset(data, value, bytes);
  return EMULATED(Success);
}
inline EMULATED(Error_t)
    EMULATED(MemcpyAsync)(void* to, const void* from, std::size_t bytes, int /*kind*/, void* /*stream*/) {
  std::memcpy(to, from, bytes);
  return EMULATED(Success);
}
inline EMULATED(Error_t) EMULATED(EventCreateWithFlags)(EMULATED(Event_t) * event, int /*flags*/) {
  *event = new std::chrono::steady_clock::time_point;
  return EMULATED(Success);
}
inline EMULATED(Error_t) EMULATED(EventCreate)(EMULATED(Event_t) * event) {
  return EMULATED(EventCreateWithFlags)(event, 0);
}
inline EMULATED(Error_t) EMULATED(EventDestroy)(EMULATED(Event_t) event) {
  delete event;
  return EMULATED(Success);
}
inline EMULATED(Error_t) EMULATED(EventRecord)(EMULATED(Event_t) event, void* /*stream*/) {
  *event = std::chrono::steady_clock::now();
  return EMULATED(Success);
}
inline EMULATED(Error_t)
    EMULATED(EventElapsedTime)(float* milliseconds, EMULATED(Event_t) first, EMULATED(Event_t) second) {
  *milliseconds = std::chrono::duration<float, std::milli>(*second - *first).count();
  return EMULATED(Success);
}
