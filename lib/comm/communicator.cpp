// The operations of a Communicator, on MPI_COMM_WORLD.
#include "lib/comm/communicator.hpp"

#include <numeric>

#include "lib/comm/mpi_calls.hpp"

namespace semipic {
namespace {

template <class T>
void reduce(std::span<T> values, MPI_Datatype type, MPI_Op operation) {
  MPI_Allreduce(MPI_IN_PLACE, values.data(), static_cast<int>(values.size()), type, operation,
                MPI_COMM_WORLD);
}

}  // namespace

void Communicator::sum(std::span<double> values) const {
  if (size_ > 1) reduce(values, MPI_DOUBLE, MPI_SUM);
}

void Communicator::sum(std::span<std::uint64_t> values) const {
  if (size_ > 1) reduce(values, MPI_UINT64_T, MPI_SUM);
}

void Communicator::max(std::span<double> values) const {
  if (size_ > 1) reduce(values, MPI_DOUBLE, MPI_MAX);
}

std::uint64_t Communicator::sum_of(std::uint64_t own) const {
  sum(std::span(&own, 1));
  return own;
}

double Communicator::max_of(double own) const {
  max(std::span(&own, 1));
  return own;
}

std::vector<std::uint64_t> Communicator::starts(std::uint64_t count) const {
  std::vector<std::uint64_t> counts(size_ + 1);
  counts[rank_ + 1] = count;
  sum(counts);
  std::partial_sum(counts.begin(), counts.end(), counts.begin());
  return counts;
}

std::vector<std::uint64_t> Communicator::all_gather(std::uint64_t own) const {
  std::vector<std::uint64_t> all(size_, own);
  if (size_ > 1) MPI_Allgather(&own, 1, MPI_UINT64_T, all.data(), 1, MPI_UINT64_T, MPI_COMM_WORLD);
  return all;
}

void Communicator::barrier() const {
  if (size_ > 1) MPI_Barrier(MPI_COMM_WORLD);
}

void Communicator::broadcast(std::span<std::byte> bytes, int root) const {
  if (size_ == 1) return;
  for_each_piece(bytes.size(), [&](std::size_t offset, int count) {
    MPI_Bcast(&bytes[offset], count, MPI_BYTE, root, MPI_COMM_WORLD);
  });
}

void Communicator::send(std::span<const std::byte> bytes, int to) const {
  for_each_piece(bytes.size(), [&](std::size_t offset, int count) {
    MPI_Send(&bytes[offset], count, MPI_BYTE, to, static_cast<int>(Tag::host), MPI_COMM_WORLD);
  });
}

void Communicator::receive(std::span<std::byte> bytes, int from) const {
  for_each_piece(bytes.size(), [&](std::size_t offset, int count) {
    MPI_Recv(&bytes[offset], count, MPI_BYTE, from, static_cast<int>(Tag::host), MPI_COMM_WORLD,
             MPI_STATUS_IGNORE);
  });
}

std::vector<std::uint64_t> Communicator::all_to_all(const std::vector<std::uint64_t>& values) const {
  if (size_ == 1) return values;
  std::vector<std::uint64_t> received(size_);
  MPI_Alltoall(values.data(), 1, MPI_UINT64_T, received.data(), 1, MPI_UINT64_T, MPI_COMM_WORLD);
  return received;
}

}  // namespace semipic
