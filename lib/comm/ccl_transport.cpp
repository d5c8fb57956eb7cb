// NCCL and RCCL share one C interface, and work in a stream's order, so the host never waits.
#include <dlfcn.h>

#include <exception>

#include "lib/comm/transport_choice.hpp"
#include "lib/core/error.hpp"

namespace semipic {
namespace {

// The parts of nccl.h in use, fixed since version 2.7. Stating them lets any build use the library.
struct UniqueId {
  char bytes[128];
};
using Handle = void*;
using Stream = void*;
constexpr int success = 0;
constexpr int invalid_usage = 5;
constexpr int type_int8 = 0;
constexpr int type_float64 = 8;
constexpr int operation_sum = 0;

const char* name_of_library(Backend backend) { return backend == Backend::hip ? "RCCL" : "NCCL"; }

/// Never closed, since the library leaves threads and exit handlers behind.
void* open_library(Backend backend) {
  return dlopen(backend == Backend::hip ? "librccl.so.1" : "libnccl.so.2", RTLD_LAZY | RTLD_LOCAL);
}

struct Library {
  template <class Signature>
  Signature* find(const char* name) const {
    void* address = file == nullptr ? nullptr : dlsym(file, name);
    if (address == nullptr) throw Unsupported(std::string(name) + " cannot be loaded; use transport=mpi");
    return reinterpret_cast<Signature*>(address);
  }
  using Transfer = int(void* data, std::size_t count, int type, int rank, Handle, Stream);
  using Reduce = int(const void* from, void* to, std::size_t count, int type, int operation, Handle, Stream);

  void* file;
  Transfer* send = find<Transfer>("ncclSend");
  Transfer* receive = find<Transfer>("ncclRecv");
  Reduce* all_reduce = find<Reduce>("ncclAllReduce");
  int (*group_start)() = find<int()>("ncclGroupStart");
  int (*group_end)() = find<int()>("ncclGroupEnd");
  int (*unique_id)(UniqueId*) = find<int(UniqueId*)>("ncclGetUniqueId");
  int (*join)(Handle*, int, UniqueId, int) = find<int(Handle*, int, UniqueId, int)>("ncclCommInitRank");
  int (*leave)(Handle) = find<int(Handle)>("ncclCommDestroy");
  int (*abort)(Handle) = find<int(Handle)>("ncclCommAbort");
  const char* (*error_text)(int) = find<const char*(int)>("ncclGetErrorString");
};

class Ccl final : public Transport {
 public:
  Ccl(Backend backend, const Communicator& communicator)
      : name_(name_of_library(backend)), library_{open_library(backend)} {
    UniqueId id{};
    if (communicator.rank() == 0) check(library_.unique_id(&id), "to start");
    communicator.broadcast(std::as_writable_bytes(std::span(id.bytes)));
    const int status = library_.join(&handle_, communicator.size(), id, communicator.rank());
    if (status == invalid_usage) {
      throw Unsupported(name_ +
                        " refused these ranks: it needs a GPU for each; use fewer ranks or transport=mpi");
    }
    check(status, "to connect the ranks");
  }
  Ccl(const Ccl&) = delete;
  Ccl& operator=(const Ccl&) = delete;
  /// After an error the other ranks may never answer, so nothing may wait for them.
  ~Ccl() override { (std::uncaught_exceptions() > 0 ? library_.abort : library_.leave)(handle_); }

  void start(Executor& queue, const Batch& outgoing, const Batch& incoming) override {
    check(library_.group_start(), "to open an exchange");
    post(queue, outgoing, library_.send);
    post(queue, incoming, library_.receive);
    check(library_.group_end(), "to queue an exchange");
  }
  void dispatch(Executor& /*queue*/) override {}
  void finish(Executor& /*queue*/) override {}

  void sum(Executor& queue, double* values, int count) override {
    check(library_.all_reduce(values, values, count, type_float64, operation_sum, handle_, queue.stream()),
          "to queue a sum");
  }

 private:
  void post(Executor& queue, const Batch& batch, Library::Transfer* transfer) const {
    std::byte* data = batch.data;
    for (const Message& message : batch.messages) {
      check(transfer(data, message.bytes, type_int8, message.rank, handle_, queue.stream()),
            "to queue a message");
      data += message.bytes;
    }
  }

  void check(int status, const char* action) const {
    if (status != success) throw Failure(name_ + " failed " + action + ": " + library_.error_text(status));
  }

  std::string name_;
  Library library_;
  Handle handle_ = nullptr;
};

}  // namespace

std::string ccl_missing(Backend backend) {
  if (open_library(backend) != nullptr) return {};
  return std::string(name_of_library(backend)) + " cannot be loaded (" + dlerror() + ")";
}

std::shared_ptr<Transport> make_ccl_transport(Executor& exec, const Communicator& communicator) {
  return std::make_shared<Ccl>(exec.backend(), communicator);
}

}  // namespace semipic
