// Non-blocking MPI on the data where it lies, and the same behind pinned staging buffers.
#include <dlfcn.h>

#include "lib/comm/mpi_calls.hpp"
#include "lib/comm/mpi_session.hpp"
#include "lib/comm/transport_choice.hpp"
#include "lib/core/environment.hpp"
#include "lib/exec/array.hpp"

namespace semipic {
namespace {

/// MPI knows nothing of queues, so the host waits for the queue before it posts anything.
class DirectMpi final : public Transport {
 public:
  DirectMpi(const Communicator& communicator, Tag tag)
      : ranks_(communicator.size() == 1 ? MPI_COMM_SELF : MPI_COMM_WORLD), tag_(static_cast<int>(tag)) {
    start_mpi();
  }
  /// Receives are open only if an error is unwinding; they must not land in freed memory.
  ~DirectMpi() override {
    for (MPI_Request& request : receives_) MPI_Cancel(&request);
  }

  void start(Executor& queue, const Batch& outgoing, const Batch& incoming) override {
    outgoing_ = outgoing;
    incoming_ = incoming;
    posted_ = false;
    if (!queue.on_gpu()) dispatch(queue);
  }

  void dispatch(Executor& queue) override {
    if (std::exchange(posted_, true)) return;
    queue.synchronize();
    post(incoming_, MPI_Irecv, receives_);
    post(outgoing_, MPI_Isend, sends_);
  }

  void finish(Executor& queue) override {
    dispatch(queue);
    complete(receives_);
    complete(sends_);
  }

  void sum(Executor& queue, double* values, int count) override {
    queue.synchronize();
    MPI_Allreduce(MPI_IN_PLACE, values, count, MPI_DOUBLE, MPI_SUM, ranks_);
  }

 private:
  template <class Call>
  void post(const Batch& batch, Call call, std::vector<MPI_Request>& requests) const {
    std::byte* data = batch.data;
    for (const Message& message : batch.messages) {
      for_each_piece(message.bytes, [&](std::size_t offset, int count) {
        call(data + offset, count, MPI_BYTE, message.rank, tag_, ranks_, &requests.emplace_back());
      });
      data += message.bytes;
    }
  }

  static void complete(std::vector<MPI_Request>& requests) {
    MPI_Waitall(static_cast<int>(requests.size()), requests.data(), MPI_STATUSES_IGNORE);
    requests.clear();
  }

  MPI_Comm ranks_;
  int tag_;
  Batch outgoing_, incoming_;
  bool posted_ = false;
  std::vector<MPI_Request> sends_, receives_;
};

/// The last exchange's upload may still be queued when the next one starts. That is safe: the next is ordered
/// after it, and DirectMpi waits for the queue before MPI may write to the staging buffer again.
class StagedMpi final : public Transport {
 public:
  StagedMpi(Executor& exec, const Communicator& communicator, Tag tag)
      : staging_(exec, 0, Space::pinned), direct_(communicator, tag) {}

  void start(Executor& queue, const Batch& outgoing, const Batch& incoming) override {
    make_room(queue, outgoing.bytes() + incoming.bytes());
    if (outgoing.bytes() > 0) queue.copy(staging_.data(), outgoing.data, outgoing.bytes());
    staged_incoming_ = {staging_.data() + outgoing.bytes(), incoming.messages};
    destination_ = incoming.data;
    direct_.start(queue, {staging_.data(), outgoing.messages}, staged_incoming_);
  }

  void dispatch(Executor& queue) override { direct_.dispatch(queue); }

  void finish(Executor& queue) override {
    direct_.finish(queue);
    if (staged_incoming_.bytes() > 0)
      queue.copy(destination_, staged_incoming_.data, staged_incoming_.bytes());
  }

  void sum(Executor& queue, double* values, int count) override {
    const std::size_t bytes = count * sizeof(double);
    make_room(queue, bytes);
    queue.copy(staging_.data(), values, bytes);
    direct_.sum(queue, reinterpret_cast<double*>(staging_.data()), count);
    queue.copy(values, staging_.data(), bytes);
  }

 private:
  void make_room(Executor& queue, std::size_t bytes) {
    if (bytes <= staging_.size()) return;
    queue.synchronize();
    staging_.reserve(bytes);
  }

  Array<std::byte> staging_;
  Batch staged_incoming_;
  std::byte* destination_ = nullptr;
  DirectMpi direct_;
};

/// The queries are extensions, which not every MPI has.
bool mpi_answers_yes(const char* query) {
  const auto ask = reinterpret_cast<int (*)()>(dlsym(RTLD_DEFAULT, query));
  if (ask == nullptr) return false;
#if !defined(OMPI_MAJOR_VERSION) || OMPI_MAJOR_VERSION >= 5
  start_mpi();  // only older Open MPI can answer before it has started
#endif
  return ask() != 0;
}

}  // namespace

std::shared_ptr<Transport> make_mpi_transport(Executor& exec, const Communicator& communicator, Tag tag,
                                              bool staged) {
  if (staged) return std::make_shared<StagedMpi>(exec, communicator, tag);
  return std::make_shared<DirectMpi>(communicator, tag);
}

bool mpi_is_device_aware(Backend backend) {
#ifndef OPEN_MPI
  if (environment_value("MPICH_GPU_SUPPORT_ENABLED") == "1") return true;  // Cray's switch
#endif
  if (backend == Backend::cuda) return mpi_answers_yes("MPIX_Query_cuda_support");
  return mpi_answers_yes("MPIX_Query_rocm_support") || mpi_answers_yes("MPIX_Query_hip_support");
}

}  // namespace semipic
