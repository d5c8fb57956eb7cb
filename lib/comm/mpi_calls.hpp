// What the files that call MPI share. Nothing outside lib/comm includes it.
#pragma once

#include <mpi.h>

#include <algorithm>
#include <cstddef>

#include "lib/comm/communicator.hpp"

namespace semipic {

/// MPI counts in `int`, so a long message travels as several. Calls `visit(offset, bytes)` for each.
template <class Visit>
void for_each_piece(std::size_t bytes, const Visit& visit) {
  constexpr std::size_t longest = std::size_t{1} << 30;
  for (std::size_t offset = 0; offset < bytes; offset += longest) {
    visit(offset, static_cast<int>(std::min(longest, bytes - offset)));
  }
}

}  // namespace semipic
