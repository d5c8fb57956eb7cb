// A line of `semipic list`: something that a case may name, and whether it can run here.
#pragma once

#include <string>

namespace semipic {

struct Offer {
  std::string name, summary;
  std::string reason;  ///< why it cannot run here; empty if it can

  bool available() const { return reason.empty(); }
};

}  // namespace semipic
