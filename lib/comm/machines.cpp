#include "lib/comm/machines.hpp"

#include <algorithm>

#include "lib/comm/typed_messages.hpp"

namespace semipic {

Machine common_machine(Machine own, const Communicator& communicator) {
  if (communicator.size() == 1) return own;
  const std::string lack = first_text(
      communicator,
      own.gpus > 0 ? "" : "on rank " + std::to_string(communicator.rank()) + ", " + own.no_gpu_reason);
  if (!lack.empty()) {
    own.gpu_is_unusable = communicator.any(own.gpus > 0 || own.gpu_is_unusable);
    if (own.gpu_is_unusable) own.no_gpu_reason = lack;
    own.gpus = 0;
    return own;
  }
  own.gpu_capability = static_cast<int>(std::ranges::min(communicator.all_gather(own.gpu_capability)));
  // A scheduler may show each rank only its own card, so the cards are told apart by their identities.
  const auto cards = communicator.all_gather(own.gpu_identities.at(communicator.node_rank() % own.gpus));
  const auto nodes = communicator.all_gather(communicator.node_leader());
  own.gpu_sharers = 0;
  for (int rank = 0; rank < communicator.size(); ++rank) {
    if (cards[rank] == cards[communicator.rank()] && nodes[rank] == nodes[communicator.rank()])
      ++own.gpu_sharers;
  }
  return own;
}

}  // namespace semipic
