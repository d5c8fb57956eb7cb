// Where data lives and work runs: the host's threads, or one stream of one GPU.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "lib/core/choice.hpp"

namespace semipic {

/// `pinned` is host memory that a GPU copies to and from asynchronously, and that its kernels may write.
enum class Space { device, pinned };

struct MemoryUse {
  std::size_t current = 0;
  std::size_t peak = 0;
};

/// Work is queued in order. On a GPU, only `synchronize`, `download` and `seconds_between` wait for it.
class Executor {
 public:
  virtual ~Executor() = default;

  virtual Backend backend() const = 0;
  bool on_gpu() const { return is_gpu(backend()); }
  virtual std::string device_name() const = 0;

  /// Uninitialised and 64-byte aligned. Throws Failure, with the bytes needed, when memory runs out.
  virtual void* allocate(std::size_t bytes, Space space) = 0;
  virtual void release(void* data, std::size_t bytes, Space space) noexcept = 0;
  /// Of Space::device.
  virtual MemoryUse memory_use() const = 0;

  virtual void zero(void* data, std::size_t bytes) = 0;
  /// Two arrays of 32-bit words or wider. If they are small, a GPU takes one launch for both.
  virtual void zero_both(std::span<std::byte> first, std::span<std::byte> second) {
    zero(first.data(), first.size());
    zero(second.data(), second.size());
  }
  /// Between any two spaces. A source in ordinary host memory may be reused as soon as this returns.
  virtual void copy(void* to, const void* from, std::size_t bytes) = 0;
  /// Of 32-bit words or wider, within Space::device. A GPU queues a small one sooner than a `copy`.
  virtual void copy_within(void* to, const void* from, std::size_t bytes) { copy(to, from, bytes); }
  virtual void synchronize() = 0;
  /// `from` is in either Space.
  virtual void download(void* host, const void* from, std::size_t bytes) {
    copy(host, from, bytes);
    synchronize();
  }
  /// Device memory for one kernel's temporaries; the next call may move it.
  virtual void* scratch(std::size_t bytes) = 0;

  /// A second, high-priority queue on the same device, for communication. The CPU returns itself.
  virtual Executor& side_queue() = 0;
  /// Later work on this queue starts after the work already on `other`. The host does not wait.
  virtual void wait_for(Executor& other) = 0;

  /// Notes the time at which the queue reaches this point, under a small reusable number.
  virtual void stamp(int number) = 0;
  virtual double seconds_between(int first, int second) = 0;
  /// NVTX or ROCTX ranges, for profilers.
  virtual void push_range(const char* name) = 0;
  virtual void pop_range() = 0;

  /// The vendor's stream handle; null on the CPU.
  virtual void* stream() const = 0;
  /// Multiprocessors of a GPU, or threads of the CPU.
  virtual int processors() const = 0;

  /// Returns a function that queues what `work` queues, as cheaply as this device can: CUDA makes a graph of
  /// it. `work` must only launch kernels, on this queue, and the same ones at every call.
  virtual std::function<void()> record(std::function<void()> work) { return work; }
};

/// What this binary and machine offer.
struct Machine {
  Backend gpu_backend = Backend::cpu;  ///< `cpu` in a build without a GPU backend
  int gpus = 0;
  std::string no_gpu_reason;  ///< set when `gpus` is 0
  std::string gpu_name;
  int gpu_capability = 0;  ///< NVIDIA: 10 * major + minor
  std::uint64_t gpu_memory_bytes = 0;
  std::string cpu_name;
  int threads = 1;
  std::uint64_t host_memory_bytes = 0;  ///< the least of the physical memory and the process's limits
  bool gpu_is_unusable = false;         ///< there is one, but `no_gpu_reason` stands against it
  std::vector<std::uint64_t>
      gpu_identities;   ///< the same in every process on a node, whichever cards it sees
  int gpu_sharers = 0;  ///< the ranks that use this rank's card; 0 if they have not been counted
  int gpu_driver = 0;   ///< the vendor's number for its version; 0 where there is none
};

/// Allocates nothing on a GPU.
Machine probe_machine();

/// A GPU backend takes device `node_rank` modulo the number of devices. `reference` gets the CPU.
std::unique_ptr<Executor> make_executor(Backend backend, int node_rank = 0);

void probe_gpus(Machine& machine);
std::unique_ptr<Executor> make_gpu_executor(int node_rank);

/// The message for a failed allocation; `where` is "host" or "GPU".
std::string out_of_memory_message(const char* where, std::size_t bytes, std::size_t in_use);

}  // namespace semipic
