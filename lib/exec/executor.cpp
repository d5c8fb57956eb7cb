// The CPU executor, and the choice between it and the GPU's.
#include "lib/exec/executor.hpp"

#include <omp.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <vector>

#include "lib/core/error.hpp"
#include "lib/exec/kernels.hpp"
#include "lib/exec/memory_limit.hpp"

namespace semipic {
namespace {

constexpr std::size_t cache_line = 64;
constexpr std::size_t least_mapped_bytes = std::size_t{1} << 20;
constexpr std::size_t huge_page = std::size_t{2} << 20;

std::string cpu_name() {
  std::ifstream file("/proc/cpuinfo");
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with("model name")) return line.substr(std::min(line.find(':') + 2, line.size()));
  }
  return "CPU";
}

std::uint64_t host_memory_bytes() {
  std::uint64_t bytes = static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
  if (rlimit limit{}; getrlimit(RLIMIT_AS, &limit) == 0)
    bytes = std::min<std::uint64_t>(bytes, limit.rlim_cur);
  return std::min(bytes, detail::control_group_limit());
}

/// Large arrays come straight from the system and go back to it. malloc would keep the holes that they leave
/// as they are laid out anew, and a process would grow to several times what it holds.
void* take_memory(std::size_t bytes) {
  void* data = nullptr;
  if (bytes < least_mapped_bytes) return posix_memalign(&data, cache_line, bytes) == 0 ? data : nullptr;
  data = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return data == MAP_FAILED ? nullptr : data;
}

void return_memory(void* data, std::size_t bytes) {
  if (bytes < least_mapped_bytes) return std::free(data);
  munmap(data, bytes);
}

class CpuExecutor final : public Executor {
 public:
  Backend backend() const override { return Backend::cpu; }
  std::string device_name() const override { return cpu_name(); }

  void* allocate(std::size_t bytes, Space space) override {
    // The system would promise more than it has, and kill the process when the pages are touched.
    void* data = use_.current + bytes > limit_ ? nullptr : take_memory(bytes);
    if (data == nullptr) throw Failure(out_of_memory_message("host", bytes, use_.current));
    advise_huge_pages(data, bytes);
    if (space == Space::device) use_.peak = std::max(use_.peak, use_.current += bytes);
    return data;
  }
  void release(void* data, std::size_t bytes, Space space) noexcept override {
    return_memory(data, bytes);
    if (space == Space::device) use_.current -= bytes;
  }
  MemoryUse memory_use() const override { return use_; }

  void zero(void* data, std::size_t bytes) override {
    constexpr std::size_t part = std::size_t{256} << 10;
#pragma omp parallel for schedule(static) if (bytes > 2 * part)
    for (std::size_t first = 0; first < bytes; first += part) {
      std::memset(static_cast<char*>(data) + first, 0, std::min(part, bytes - first));
    }
  }
  void copy(void* to, const void* from, std::size_t bytes) override {
    if (bytes > 0) std::memcpy(to, from, bytes);
  }
  void synchronize() override {}
  void* scratch(std::size_t bytes) override {
    scratch_.resize(std::max(scratch_.size(), bytes / sizeof(double) + 1));
    return scratch_.data();
  }

  Executor& side_queue() override { return *this; }
  void wait_for(Executor& /*other*/) override {}

  void stamp(int number) override {
    stamps_.resize(std::max<std::size_t>(stamps_.size(), number + 1));
    stamps_[number] = omp_get_wtime();
  }
  double seconds_between(int first, int second) override { return stamps_[second] - stamps_[first]; }
  void push_range(const char* /*name*/) override {}
  void pop_range() override {}

  void* stream() const override { return nullptr; }
  int processors() const override { return omp_get_max_threads(); }

 private:
  static void advise_huge_pages(void* data, std::size_t bytes) {
    if (std::align(huge_page, huge_page, data, bytes) != nullptr) {
      madvise(data, bytes / huge_page * huge_page, MADV_HUGEPAGE);
    }
  }

  std::uint64_t limit_ = host_memory_bytes();
  MemoryUse use_;
  std::vector<double> scratch_;
  std::vector<double> stamps_;
};

}  // namespace

std::string out_of_memory_message(const char* where, std::size_t bytes, std::size_t in_use) {
  return std::string("out of ") + where + " memory: at least " + std::to_string(in_use + bytes) +
         " bytes are needed (" + std::to_string(in_use) + " in use and " + std::to_string(bytes) +
         " more); use fewer particles or cells, a lower precision, or more ranks";
}

Machine probe_machine() {
  Machine machine;
  machine.cpu_name = cpu_name();
  machine.threads = omp_get_max_threads();
  machine.host_memory_bytes = host_memory_bytes();
  if constexpr (gpu_built) {
    probe_gpus(machine);
  } else {
    machine.no_gpu_reason = "this binary was built without a GPU backend";
  }
  return machine;
}

std::unique_ptr<Executor> make_executor(Backend backend, [[maybe_unused]] int node_rank) {
  if (!is_gpu(backend)) return std::make_unique<CpuExecutor>();
  if constexpr (gpu_built) return make_gpu_executor(node_rank);
  throw Unsupported("this binary was built without a GPU backend; use backend=cpu");
}

}  // namespace semipic
