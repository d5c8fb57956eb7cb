// A rank's box with its ignorable axes put last. Nothing varies along a periodic axis of one cell, so the
// weights along it sum to 1 and a kernel can leave them out. Cells and nodes keep their numbers.
#pragma once

#include <bit>
#include <cstdint>
#include <type_traits>

#include "lib/data/particle_views.hpp"
#include "lib/physics/mass_stencil.hpp"

namespace semipic {

/// Division by a number that a kernel learns only at run time, as a multiplication and a shift.
class Divisor {
 public:
  Divisor() = default;
  explicit Divisor(std::uint32_t value)
      : shift_(std::bit_width(value - 1)),
        factor_(static_cast<std::uint32_t>((((std::uint64_t{1} << shift_) - value) << 32) / value + 1)) {}

  SEMIPIC_HD std::uint32_t into(std::uint32_t n) const {
    return static_cast<std::uint32_t>(((std::uint64_t{n} * factor_ >> 32) + n) >> shift_);
  }

 private:
  int shift_ = 0;
  std::uint32_t factor_ = 1;
};

/// Each Int3 is in the new order of the axes.
struct LiveAxes {
  int dims = 0;  ///< at least 1: a box of one cell keeps x
  Int3 axis;     ///< the box's own number for each
  Int3 cells, ghost, extent;
  Int3 kind_stride;  ///< what a distance of 1 adds to the kind of a block of the mass matrix
  std::uint32_t species;
  Divisor by_species, by_row, by_column;

  LiveAxes(const BinGrid& grid, const Layout& layout) : species(grid.species) {
    const auto live = [&](int a) { return layout.extent[a] > 1 || (a == 0 && layout.size() == 1); };
    for (int a = 0; a < 3; ++a) {
      if (live(a)) axis[dims++] = a;
    }
    for (int a = 0, place = dims; a < 3; ++a) {
      if (!live(a)) axis[place++] = a;
    }
    const int side = support_of(grid.box.shape);
    cells = ordered<2>(grid.cells);
    ghost = ordered<2>(layout.ghost);
    extent = ordered<2>(layout.extent);
    kind_stride = ordered<2>(Int3{1, side, side * side});
    by_species = Divisor(species);
    by_row = Divisor(cells.x);
    by_column = Divisor(cells.y);
  }

  /// From the box's order to the new one, which in three dimensions is the same.
  template <int live, class T>
  SEMIPIC_HD Vec3<T> ordered(const Vec3<T>& v) const {
    if constexpr (live == 3) return v;
    const T x = v.x, y = v.y, z = v.z;
    return {axis.x == 0   ? x
            : axis.x == 1 ? y
                          : z,
            axis.y == 0   ? x
            : axis.y == 1 ? y
                          : z,
            axis.z == 0   ? x
            : axis.z == 1 ? y
                          : z};
  }

  template <int live>
  SEMIPIC_HD Int3 cell_at(std::uint32_t number) const {
    if constexpr (live == 1) return {static_cast<int>(number), 0, 0};
    const std::uint32_t row = by_row.into(number);
    const std::uint32_t z = live == 3 ? by_column.into(row) : 0;
    return {static_cast<int>(number - row * cells.x), static_cast<int>(row - z * cells.y),
            static_cast<int>(z)};
  }

  /// What local node `i` along an axis adds to Layout::index.
  SEMIPIC_HD int part(int along, int i) const {
    int stored = i + ghost[along];
    if (stored < 0) stored += extent[along];
    if (stored >= extent[along]) stored -= extent[along];
    return along == 0 ? stored : along == 1 ? stored * extent.x : stored * extent.x * extent.y;
  }
};

/// Calls `body` with the number of live axes as a constant.
template <class Body>
void with_dims(const LiveAxes& axes, const Body& body) {
  if (axes.dims == 1) return body(std::integral_constant<int, 1>{});
  if (axes.dims == 2) return body(std::integral_constant<int, 2>{});
  body(std::integral_constant<int, 3>{});
}

}  // namespace semipic
