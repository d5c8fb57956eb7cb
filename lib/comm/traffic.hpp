// What one rank has sent, by exchange, as in TPIC's Table 7.
#pragma once

#include <cstdint>

namespace semipic {

struct Sent {
  std::uint64_t bytes = 0;
  std::uint64_t messages = 0;
};

struct Traffic {
  Sent halo_sums;    ///< current, charge and mass matrix
  Sent halo_copies;  ///< the solver's vectors, E and B
  Sent particles;
  Sent reductions;  ///< those on the device; each counts as one message
};

}  // namespace semipic
