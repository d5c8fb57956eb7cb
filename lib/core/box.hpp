// The points of a box, visited one after another on the host, or found by their number.
#pragma once

#include "lib/core/vec3.hpp"

namespace semipic {

/// Calls `visit(point)` for low <= point < high, with z fastest, as a HostField is stored.
template <class Visit>
void for_each_point(Int3 low, Int3 high, const Visit& visit) {
  for (int x = low.x; x < high.x; ++x) {
    for (int y = low.y; y < high.y; ++y) {
      for (int z = low.z; z < high.z; ++z) visit(Int3{x, y, z});
    }
  }
}

template <class Visit>
void for_each_point(Int3 extent, const Visit& visit) {
  for_each_point(Int3{}, extent, visit);
}

/// The same with x fastest, as a Field is stored and cells are numbered.
template <class Visit>
void for_each_point_by_row(Int3 extent, const Visit& visit) {
  for_each_point({extent.z, extent.y, extent.x}, [&](Int3 p) { visit(Int3{p.z, p.y, p.x}); });
}

/// The point that `for_each_point_by_row` visits after `number` others.
SEMIPIC_HD constexpr Int3 point_at(int number, Int3 extent) {
  return {number % extent.x, number / extent.x % extent.y, number / extent.x / extent.y};
}

}  // namespace semipic
