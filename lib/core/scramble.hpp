// Ids are consecutive within a cell, so output that keeps only some particles chooses by a hash of the id.
#pragma once

#include <cstdint>

#include "lib/core/portable.hpp"

namespace semipic::detail {

/// SplitMix64's finaliser. No two ids have the same.
SEMIPIC_HD std::uint64_t scramble(std::uint64_t id) {
  id = (id ^ (id >> 30)) * 0xbf58476d1ce4e5b9;
  id = (id ^ (id >> 27)) * 0x94d049bb133111eb;
  return id ^ (id >> 31);
}

}  // namespace semipic::detail
