// The words for axes, walls and shapes: the same in case files, snapshots and messages.
#pragma once

#include <array>
#include <string_view>

#include "lib/core/problem.hpp"

namespace semipic {

// In the order of their enumerations.
inline constexpr std::array<std::string_view, 3> axis_names{"x", "y", "z"};
inline constexpr auto boundary_names = [] {
  std::array<std::string_view, detail::boundary_kinds> names;
  for (int kind = 0; kind < detail::boundary_kinds; ++kind)
    names[kind] = detail::field_boundary(static_cast<Boundary>(kind)).name;
  return names;
}();
inline constexpr std::array<std::string_view, 2> shape_names{"cic", "tsc"};

constexpr std::string_view name_of(Boundary boundary) { return boundary_names[static_cast<int>(boundary)]; }
constexpr std::string_view name_of(Shape shape) { return shape_names[static_cast<int>(shape)]; }

}  // namespace semipic
