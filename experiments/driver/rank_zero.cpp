#include "experiments/driver/rank_zero.hpp"

#include "lib/core/error.hpp"

namespace semipic {

void on_rank_zero(const Communicator& communicator, const std::function<void()>& work) {
  struct Outcome {
    ExitStatus status = ExitStatus::done;
    std::size_t message_size = 0;
  } outcome;
  std::string message;
  try {
    if (communicator.rank() == 0) work();
  } catch (const Error& error) {
    message = error.what();
    outcome = {error.status(), message.size()};
  }
  communicator.broadcast(std::as_writable_bytes(std::span(&outcome, 1)));
  if (outcome.status == ExitStatus::done) return;
  message.resize(outcome.message_size);
  communicator.broadcast(std::as_writable_bytes(std::span(message)));
  throw Error(outcome.status, message);
}

}  // namespace semipic
