// The executor of a CUDA or HIP device.
#include <algorithm>
#include <cstring>
#include <string_view>
#include <utility>
#include <vector>

#include "lib/exec/executor.hpp"
#include "lib/exec/profiler_ranges.hpp"
#include "lib/exec/vendor.hpp"

namespace semipic {
namespace {

using gpu::check;
using Event = SEMIPIC_GPU(Event_t);

#ifdef __HIPCC__
using Properties = hipDeviceProp_t;
auto allocate_pinned(void** data, std::size_t bytes) { return hipHostMalloc(data, bytes); }
auto release_pinned(void* data) { return hipHostFree(data); }
/// HIP has read such memory when an asynchronous copy returns.
bool is_read_late(const void* /*source*/) { return false; }
std::uint64_t identity_of(const Properties& card) {
  return (std::uint64_t{1} * card.pciDomainID << 32) + (card.pciBusID << 16) + card.pciDeviceID;
}
#else
using Properties = cudaDeviceProp;
auto allocate_pinned(void** data, std::size_t bytes) { return cudaMallocHost(data, bytes); }
auto release_pinned(void* data) { return cudaFreeHost(data); }
/// True for ordinary host memory, which CUDA may still be reading after an asynchronous copy has returned.
bool is_read_late(const void* source) {
  cudaPointerAttributes attributes{};
  check(cudaPointerGetAttributes(&attributes, source), "to copy");
  return attributes.type == cudaMemoryTypeUnregistered;
}
std::uint64_t identity_of(const Properties& card) {
  return std::hash<std::string_view>{}({card.uuid.bytes, sizeof card.uuid.bytes});
}
#endif

Properties properties_of(int device) {
  Properties properties{};
  check(SEMIPIC_GPU(GetDeviceProperties)(&properties, device), "to describe itself");
  return properties;
}

/// For calls in destructors. A real fault is sticky, so the next checked call reports it.
void ignore(SEMIPIC_GPU(Error_t) /*status*/) {}

using Word = std::uint32_t;
constexpr int word_threads = 256;
constexpr std::size_t most_kernel_bytes = 1 << 20;
constexpr std::size_t staging_bytes = 1 << 18;

__global__ void zero_words(Word* first, unsigned first_count, Word* second, unsigned second_count) {
  const unsigned i = blockIdx.x * word_threads + threadIdx.x;
  if (i < first_count) first[i] = 0;
  if (i < second_count) second[i] = 0;
}

__global__ void copy_words(Word* to, const Word* from, unsigned count) {
  if (const unsigned i = blockIdx.x * word_threads + threadIdx.x; i < count) to[i] = from[i];
}

class GpuExecutor final : public Executor {
 public:
  /// A side queue is given its main queue, and shares its memory count.
  explicit GpuExecutor(int device, GpuExecutor* main = nullptr)
      : device_(device), properties_(properties_of(device)), use_(main != nullptr ? main->use_ : own_use_) {
    check(SEMIPIC_GPU(SetDevice)(device), "to start");
    if (SEMIPIC_GPU(FuncAttributes) kernel{};
        SEMIPIC_GPU(FuncGetAttributes)(&kernel, reinterpret_cast<const void*>(copy_words)) !=
        SEMIPIC_GPU(Success)) {
      throw Unsupported("the " + std::string(properties_.name) + " cannot run this binary's kernels (" +
                        SEMIPIC_GPU(GetErrorString)(SEMIPIC_GPU(GetLastError)()) +
                        "); build on a machine that has this card, or use backend=cpu");
    }
    int lowest = 0;
    int highest = 0;
    check(SEMIPIC_GPU(DeviceGetStreamPriorityRange)(&lowest, &highest), "to start");
    check(SEMIPIC_GPU(StreamCreateWithPriority)(&stream_, SEMIPIC_GPU(StreamNonBlocking),
                                                main != nullptr ? highest : lowest),
          "to make a stream");
    check(SEMIPIC_GPU(EventCreateWithFlags)(&order_, SEMIPIC_GPU(EventDisableTiming)), "to make an event");
  }
  GpuExecutor(const GpuExecutor&) = delete;
  GpuExecutor& operator=(const GpuExecutor&) = delete;
  ~GpuExecutor() override {
    side_.reset();
    ignore(SEMIPIC_GPU(Free)(scratch_));
    ignore(release_pinned(mailbox_));
    ignore(release_pinned(staging_));
    for (Event event : stamps_) ignore(SEMIPIC_GPU(EventDestroy)(event));
    ignore(SEMIPIC_GPU(EventDestroy)(order_));
    ignore(SEMIPIC_GPU(StreamDestroy)(stream_));
  }

  Backend backend() const override { return gpu::backend; }
  std::string device_name() const override { return properties_.name; }

  void* allocate(std::size_t bytes, Space space) override {
    void* data = nullptr;
    const bool on_device = space == Space::device;
    const auto status = on_device ? SEMIPIC_GPU(Malloc)(&data, bytes) : allocate_pinned(&data, bytes);
    if (status == SEMIPIC_GPU(ErrorMemoryAllocation)) {
      ignore(SEMIPIC_GPU(GetLastError)());
      throw Failure(
          out_of_memory_message(on_device ? "GPU" : "pinned host", bytes, on_device ? use_.current : 0));
    }
    check(status, "to allocate memory");
    if (on_device) use_.peak = std::max(use_.peak, use_.current += bytes);
    return data;
  }
  void release(void* data, std::size_t bytes, Space space) noexcept override {
    ignore(SEMIPIC_GPU(DeviceSynchronize)());  // queued work may still use it
    ignore(space == Space::device ? SEMIPIC_GPU(Free)(data) : release_pinned(data));
    if (space == Space::device) use_.current -= bytes;
  }
  MemoryUse memory_use() const override { return use_; }

  void zero(void* data, std::size_t bytes) override {
    if (bytes > 0) check(SEMIPIC_GPU(MemsetAsync)(data, 0, bytes, stream_), "to clear memory");
  }
  void zero_both(std::span<std::byte> first, std::span<std::byte> second) override {
    const std::size_t longer = std::max(first.size(), second.size());
    if (longer > most_kernel_bytes) return Executor::zero_both(first, second);
    const auto words = [](std::span<std::byte> bytes) {
      return static_cast<unsigned>(bytes.size() / sizeof(Word));
    };
    gpu::launch(*this, zero_words, gpu::blocks_for(longer / sizeof(Word), word_threads), word_threads,
                reinterpret_cast<Word*>(first.data()), words(first), reinterpret_cast<Word*>(second.data()),
                words(second));
  }
  /// A kernel hands one counter to the host sooner than the copy engine does.
  void download(void* host, const void* from, std::size_t bytes) override {
    if (bytes != sizeof(Word) || reinterpret_cast<std::uintptr_t>(from) % sizeof(Word) != 0)
      return Executor::download(host, from, bytes);
    if (mailbox_ == nullptr) mailbox_ = static_cast<Word*>(allocate(sizeof(Word), Space::pinned));
    copy_within(mailbox_, from, sizeof(Word));
    synchronize();
    std::memcpy(host, mailbox_, sizeof(Word));
  }
  void copy(void* to, const void* from, std::size_t bytes) override {
    if (bytes == 0) return;
    const bool late = is_read_late(from);
    const bool small = bytes <= staging_bytes / 4;
    check(SEMIPIC_GPU(MemcpyAsync)(to, late && small ? staged(from, bytes) : from, bytes,
                                   SEMIPIC_GPU(MemcpyDefault), stream_),
          "to copy");
    if (late && !small) synchronize();
  }
  void copy_within(void* to, const void* from, std::size_t bytes) override {
    if (bytes > most_kernel_bytes) return copy(to, from, bytes);
    const auto words = static_cast<unsigned>(bytes / sizeof(Word));
    gpu::launch(*this, copy_words, gpu::blocks_for(words, word_threads), word_threads, static_cast<Word*>(to),
                static_cast<const Word*>(from), words);
  }
  void synchronize() override { check(SEMIPIC_GPU(StreamSynchronize)(stream_), "in a kernel"); }
  void* scratch(std::size_t bytes) override {
    if (bytes > scratch_bytes_) {
      void* larger = allocate(2 * bytes, Space::device);
      if (scratch_ != nullptr) release(scratch_, scratch_bytes_, Space::device);
      scratch_ = larger;
      scratch_bytes_ = 2 * bytes;
    }
    return scratch_;
  }

  Executor& side_queue() override {
    if (!side_) side_ = std::make_unique<GpuExecutor>(device_, this);
    return *side_;
  }
  void wait_for(Executor& other) override {
    check(SEMIPIC_GPU(EventRecord)(order_, gpu::stream_of(other)), "to record an event");
    check(SEMIPIC_GPU(StreamWaitEvent)(stream_, order_, 0), "to order two streams");
  }

  void stamp(int number) override {
    while (static_cast<int>(stamps_.size()) <= number)
      ignore(SEMIPIC_GPU(EventCreate)(&stamps_.emplace_back()));
    ignore(SEMIPIC_GPU(EventRecord)(stamps_[number], stream_));
  }
  double seconds_between(int first, int second) override {
    float milliseconds = 0;
    check(SEMIPIC_GPU(EventSynchronize)(stamps_[second]), "in a kernel");
    check(SEMIPIC_GPU(EventElapsedTime)(&milliseconds, stamps_[first], stamps_[second]), "to time a stage");
    return 1e-3 * milliseconds;
  }
  void push_range(const char* name) override { ranges_.push(name); }
  void pop_range() override { ranges_.pop(); }

  void* stream() const override { return stream_; }
  int processors() const override { return properties_.multiProcessorCount; }

#if !defined(__HIPCC__) && !defined(SEMIPIC_EMULATED_LANES)
  std::function<void()> record(std::function<void()> work) override {
    cudaGraph_t graph = nullptr;
    check(cudaStreamBeginCapture(stream_, cudaStreamCaptureModeThreadLocal), "to record a graph");
    work();
    check(cudaStreamEndCapture(stream_, &graph), "to record a graph");
    cudaGraphExec_t ready = nullptr;
    const cudaError_t status = cudaGraphInstantiate(&ready, graph);
    ignore(cudaGraphDestroy(graph));
    check(status, "to prepare a graph");
    const std::shared_ptr<CUgraphExec_st> kept(ready, cudaGraphExecDestroy);
    return [kept, stream = stream_] { check(cudaGraphLaunch(kept.get(), stream), "to launch a graph"); };
  }
#endif

 private:
  /// A copy in pinned memory, which lasts until the queue has passed this point.
  const void* staged(const void* from, std::size_t bytes) {
    if (staging_ == nullptr) staging_ = static_cast<std::byte*>(allocate(staging_bytes, Space::pinned));
    if (staged_ + bytes > staging_bytes) {
      synchronize();
      staged_ = 0;
    }
    return std::memcpy(staging_ + std::exchange(staged_, staged_ + bytes), from, bytes);
  }

  int device_;
  Properties properties_;
  MemoryUse own_use_;
  MemoryUse& use_;
  gpu::Stream stream_{};
  Event order_{};
  std::vector<Event> stamps_;
  Word* mailbox_ = nullptr;       ///< pinned
  std::byte* staging_ = nullptr;  ///< pinned
  std::size_t staged_ = 0;
  void* scratch_ = nullptr;
  std::size_t scratch_bytes_ = 0;
  ProfilerRanges ranges_;
  std::unique_ptr<GpuExecutor> side_;
};

/// Why the kernels in this binary cannot run on a device; empty if they can.
std::string mismatch([[maybe_unused]] const Machine& machine, [[maybe_unused]] const Properties& card) {
#ifdef SEMIPIC_HIP_ARCHITECTURES
  const std::string name(card.gcnArchName, std::strcspn(card.gcnArchName, ":"));
  if (std::string_view(SEMIPIC_HIP_ARCHITECTURES).find(name) == std::string_view::npos) {
    return "this binary has no code for the " + name + "; " +
           (name == "gfx90a" || name.starts_with("gfx94") || name.starts_with("gfx95")
                ? "rebuild with -DSEMIPIC_HIP_ARCHITECTURE=" + name
                : "the kernels need gfx90a or a later Instinct card");
  }
#endif
#ifdef __CUDA_ARCH_LIST__
  if (machine.gpu_capability < 80)
    return "the " + machine.gpu_name +
           " lacks the FP64 matrix instructions of compute capability 8.0, which the kernels need";
  if (10 * machine.gpu_capability < std::min({__CUDA_ARCH_LIST__})) {
    return "this binary has no code for the " + machine.gpu_name +
           "; rebuild with -DCMAKE_CUDA_ARCHITECTURES=" + std::to_string(machine.gpu_capability);
  }
#endif
  return {};
}

}  // namespace

void probe_gpus(Machine& machine) {
  machine.gpu_backend = gpu::backend;
  int count = 0;
  const auto status = SEMIPIC_GPU(GetDeviceCount)(&count);
  ignore(SEMIPIC_GPU(DriverGetVersion)(&machine.gpu_driver));
  if (status != SEMIPIC_GPU(Success) || count == 0) {
    machine.no_gpu_reason =
        std::string("no GPU or driver was found (") + SEMIPIC_GPU(GetErrorName)(status) + ")";
    machine.gpu_is_unusable = machine.gpu_driver > 0 && status != SEMIPIC_GPU(Success) &&
                              status != SEMIPIC_GPU(ErrorNoDevice) && gpu::backend == Backend::cuda;
    if (machine.gpu_is_unusable)
      machine.no_gpu_reason = std::string("the GPU's driver does not serve this binary (") +
                              SEMIPIC_GPU(GetErrorString)(status) + ")";
    return;
  }
  const Properties properties = properties_of(0);
  machine.gpu_name = properties.name;
  machine.gpu_capability = 10 * properties.major + properties.minor;
  machine.gpu_memory_bytes = properties.totalGlobalMem;
  machine.no_gpu_reason = mismatch(machine, properties);
  machine.gpu_is_unusable = !machine.no_gpu_reason.empty();
  if (machine.gpu_is_unusable) return;
  machine.gpus = count;
  for (int device = 0; device < count; ++device)
    machine.gpu_identities.push_back(identity_of(device == 0 ? properties : properties_of(device)));
}

std::unique_ptr<Executor> make_gpu_executor(int node_rank) {
  int count = 0;
  check(SEMIPIC_GPU(GetDeviceCount)(&count), "to start");
  return std::make_unique<GpuExecutor>(node_rank % count);
}

}  // namespace semipic
