// A blocking exchange runs on the main queue, and one in the background on the side queue.
#include "lib/comm/channel.hpp"

namespace semipic {

void Channel::start(const Batch& outgoing, const Batch& incoming, Mode mode, Sent& sent) {
  if (outgoing.messages.empty() && incoming.messages.empty()) return;
  sent.bytes += outgoing.bytes();
  sent.messages += outgoing.messages.size();
  in_background_ = overlap_ && mode == Mode::background;
  if (in_background_) {
    exec_.side_queue().wait_for(exec_);
    transport_->start(exec_.side_queue(), outgoing, incoming);
  } else {
    transport_->start(exec_, outgoing, incoming);
    transport_->finish(exec_);
  }
}

void Channel::dispatch() {
  if (in_background_) transport_->dispatch(exec_.side_queue());
}

void Channel::finish() {
  if (!in_background_) return;
  in_background_ = false;
  transport_->finish(exec_.side_queue());
  exec_.wait_for(exec_.side_queue());
}

}  // namespace semipic
