// The ranks of a run, and collective operations on host memory. No MPI type appears here.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace semipic {

enum class Tag { host, halo, particles, failure };

/// Only the main thread may call its operations.
class Communicator {
 public:
  /// One rank, which never touches MPI. MpiSession::world gives all ranks.
  Communicator() = default;

  int rank() const { return rank_; }
  int size() const { return size_; }
  /// The rank among those on this node.
  int node_rank() const { return node_rank_; }
  /// The ranks on this node.
  int node_size() const { return node_size_; }
  /// The lowest rank on this node.
  int node_leader() const { return node_leader_; }

  /// In place, with the same result on every rank.
  void sum(std::span<double> values) const;
  void sum(std::span<std::uint64_t> values) const;
  void max(std::span<double> values) const;
  std::uint64_t sum_of(std::uint64_t own) const;
  double max_of(double own) const;
  bool any(bool own) const { return sum_of(own ? 1 : 0) > 0; }
  /// Where each rank's part begins in a list of every rank's `count` values in turn, and then the list's end.
  std::vector<std::uint64_t> starts(std::uint64_t count) const;
  /// Every rank's value, in the order of the ranks.
  std::vector<std::uint64_t> all_gather(std::uint64_t own) const;
  void barrier() const;

  // See typed_messages.hpp for values, strings and vectors.
  void broadcast(std::span<std::byte> bytes, int root = 0) const;
  void send(std::span<const std::byte> bytes, int to) const;
  void receive(std::span<std::byte> bytes, int from) const;
  /// Hands `values[r]` to rank r, and returns what each rank handed to this one.
  std::vector<std::uint64_t> all_to_all(const std::vector<std::uint64_t>& values) const;

 private:
  friend class MpiSession;

  int rank_ = 0;
  int size_ = 1;
  int node_rank_ = 0;
  int node_size_ = 1;
  int node_leader_ = 0;
};

}  // namespace semipic
