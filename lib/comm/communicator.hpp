// The ranks of a run, and collective operations on host memory. No MPI type appears here.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace semipic {

class Communicator {
 public:
  /// One rank, which never touches MPI.
  Communicator() = default;

  int rank() const { return rank_; }
  int size() const { return size_; }
  /// The rank among those on this node.
  int node_rank() const { return node_rank_; }

  /// In place, with the same result on every rank.
  void sum(std::span<double> values) const;
  void sum(std::span<std::uint64_t> values) const;
  void max(std::span<double> values) const;
  void barrier() const;
  void broadcast(std::span<std::byte> bytes, int root = 0) const;
  void send(std::span<const std::byte> bytes, int to) const;
  void receive(std::span<std::byte> bytes, int from) const;

 private:
  int rank_ = 0;
  int size_ = 1;
  int node_rank_ = 0;
};

}  // namespace semipic
