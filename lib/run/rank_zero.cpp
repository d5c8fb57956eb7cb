#include "lib/run/rank_zero.hpp"

#include "lib/comm/typed_messages.hpp"
#include "lib/core/error.hpp"

namespace semipic {

void on_rank_zero(const Communicator& communicator, const std::function<void()>& work) {
  ExitStatus status = ExitStatus::done;
  std::string message;
  try {
    if (communicator.rank() == 0) work();
  } catch (const Error& error) {
    message = error.what();
    status = error.status();
  }
  status = broadcast_value(communicator, status);
  if (status != ExitStatus::done) throw Error(status, broadcast_sequence(communicator, message));
}

}  // namespace semipic
