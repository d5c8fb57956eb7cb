// Moves plain values between ranks, and sequences of them: strings and vectors, whose size travels first.
#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "lib/comm/communicator.hpp"

namespace semipic {

template <class T>
void send_value(const Communicator& communicator, const T& value, int to) {
  communicator.send(std::as_bytes(std::span(&value, 1)), to);
}

template <class T>
T receive_value(const Communicator& communicator, int from) {
  T value{};
  communicator.receive(std::as_writable_bytes(std::span(&value, 1)), from);
  return value;
}

/// Collective. Returns `root`'s value on every rank.
template <class T>
T broadcast_value(const Communicator& communicator, T value, int root = 0) {
  communicator.broadcast(std::as_writable_bytes(std::span(&value, 1)), root);
  return value;
}

template <class Sequence>
void send_sequence(const Communicator& communicator, const Sequence& values, int to) {
  send_value<std::uint64_t>(communicator, values.size(), to);
  communicator.send(std::as_bytes(std::span(values)), to);
}

template <class Sequence>
Sequence receive_sequence(const Communicator& communicator, int from) {
  Sequence values;
  values.resize(receive_value<std::uint64_t>(communicator, from));
  communicator.receive(std::as_writable_bytes(std::span(values)), from);
  return values;
}

template <class Sequence>
Sequence broadcast_sequence(const Communicator& communicator, Sequence values, int root = 0) {
  values.resize(broadcast_value<std::uint64_t>(communicator, values.size(), root));
  communicator.broadcast(std::as_writable_bytes(std::span(values)), root);
  return values;
}

/// Collective. The text of the lowest rank that has one, on every rank; empty if none has.
inline std::string first_text(const Communicator& communicator, const std::string& own) {
  const auto from_end =
      static_cast<int>(communicator.max_of(own.empty() ? 0 : communicator.size() - communicator.rank()));
  return from_end == 0 ? "" : broadcast_sequence(communicator, own, communicator.size() - from_end);
}

}  // namespace semipic
