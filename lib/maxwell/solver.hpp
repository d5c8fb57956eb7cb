// What a field solver is given and returns. It sees an operator and vectors, never a grid.
#pragma once

#include "lib/core/host_state.hpp"

namespace semipic {

class Solver {
 public:
  virtual ~Solver() = default;
};

}  // namespace semipic
