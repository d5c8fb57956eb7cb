// How the moments sum_p k_p x^a y^b z^c of one cell are packed into matrix-core tiles. Tile rows are
// monomials, tile columns are the 13 quantities k: the nine entries of the mass matrix, the current and the
// charge. See docs/moment-form.md.
//
// A product D += A B sums over eight particles: A(row, p) is a monomial of particle p, and B(p, column) one
// of its quantities. A tile costs the same however much of it is used, and has eight columns, one too few for
// the mass matrix. So a factor moves from the row to the column wherever that fills an idle column.
//
// x, y and z count from the cell's centre and have either sign. A small product of weights is then the
// difference of much larger moments, which FP32 could leave negative. So the tiles are FP64 on every level.
#pragma once

#include "strategies/frames/gpu/cell_deposit.hpp"
#include "strategies/frames/gpu/mma_tile.hpp"

namespace semipic {

inline constexpr int moment_quantities = block_entries + charge_plane + 1;
/// The mass entry that does not fit in a tile's eight columns.
inline constexpr int last_entry = block_entries - 1;

/// Finished moments in shared memory. The current and the charge have only the powers of a single weight.
template <Shape shape>
struct MomentArray {
  static constexpr int powers = 2 * support_of(shape) - 1;
  static constexpr int size = moment_quantities * powers * powers * powers;

  double* value;
  /// `xy` is a * powers + b.
  SEMIPIC_DEVICE double& operator()(int quantity, int xy, int c) const {
    return value[(quantity * powers * powers + xy) * powers + c];
  }
};

/// Puts x^a y^b in row a * powers + b, for the rows from 1 up to `rows`. Row 0 holds ones.
template <int powers, int rows, class Table>
SEMIPIC_DEVICE void stage_xy_monomials(Table& table, const Real3& t) {
  double x_power = 1;
#pragma unroll
  for (int a = 0; a < powers; ++a, x_power *= t.x) {
    double y_power = 1;
#pragma unroll
    for (int b = 0; b < powers; ++b, y_power *= t.y) {
      if (const int row = a * powers + b; row > 0 && row < rows) table.put(row, x_power * y_power);
    }
  }
}

template <Shape shape>
class MomentTiles;

/// 27 x 9 + 8 x 4 moments in three 16 x 8 products. With m the first eight monomials x^a y^b, n = x^2 y^2 the
/// ninth, and k the last mass entry:
///   [m; m z]               x [eight mass entries]                        mass_[0], mass_[1]
///   [m z^2; n, n z, n z^2] x [eight mass entries]                        mass_[2], ninth_
///   [m; m z]               x [k, k z, k n, k n z^2, current, charge]     mixed_[0], mixed_[1]
///
/// The third product holds all 27 moments of k, and those of the current and the charge, j:
///
///   column       0        1          2        3          4 to 7
///   mixed_[0]    m k      -          n k      n z^2 k    m j
///   mixed_[1]    m z k    m z^2 k    n z k    -          m z j
///
/// A dash is not used. Of columns 2 and 3 only row 0 is, where m = 1.
template <>
class MomentTiles<Shape::cic> {
  enum Row {
    xy_rows = 0,
    z_row = 8,
    ninth_rows = 9,
    mass_rows = 12,
    mixed_rows = 20,  // the last of the nine mass rows, k, is also the first of these
    current_rows = 24,
    row_count = 28
  };

 public:
  using Table = Staging<double, row_count>;

  template <class Real>
  SEMIPIC_DEVICE static void stage(Table& table, const Real3& t, const Response<Real>& response,
                                   bool with_current) {
    stage_xy_monomials<3, tile_side>(table, t);
    const double ninth = (t.x * t.x) * (t.y * t.y);
    const double k = response.mass.entry[last_entry];
    table.put(z_row, t.z);
    table.put(ninth_rows, ninth);
    table.put(ninth_rows + 1, ninth * t.z);
    table.put(ninth_rows + 2, ninth * t.z * t.z);
#pragma unroll
    for (int entry = 0; entry < block_entries; ++entry)
      table.put(mass_rows + entry, response.mass.entry[entry]);
    table.put(mixed_rows + 1, k * t.z);
    table.put(mixed_rows + 2, k * ninth);
    table.put(mixed_rows + 3, k * (ninth * t.z * t.z));
    if (!with_current) return;
#pragma unroll
    for (int axis = 0; axis < 3; ++axis) table.put(current_rows + axis, response.flow[axis]);
    table.put(current_rows + charge_plane, response.density);
  }

  SEMIPIC_DEVICE void multiply(const Table& table, int first) {
    const int row = Lanes::a_row(warp::lane());
    const int column = Lanes::b_column(warp::lane());
    const Two<double> z = table.operand(z_row, first);
    const Two<double> m = table.operand(xy_rows + row, first);
    const Two<double> mz = m * z;
    const Two<double> mass = table.operand(mass_rows + column, first);
    multiply_16x8(mass_[0], mass_[1], m, mz, mass);
    multiply_16x8(mass_[2], ninth_, mz * z, table.operand(ninth_rows + min(row, 2), first), mass);
    multiply_16x8(mixed_[0], mixed_[1], m, mz, table.operand(mixed_rows + column, first));
  }

  SEMIPIC_DEVICE void unpack(const MomentArray<Shape::cic>& moments) const {
    constexpr int ninth = 8;
    const int row = Lanes::d_row(warp::lane());
#pragma unroll
    for (int r = 0; r < Lanes::results; ++r) {
      const int column = Lanes::d_column(warp::lane(), r);
#pragma unroll
      for (int c = 0; c < 3; ++c) moments(column, row, c) = mass_[c].entry[r];
      if (row < 3) moments(column, ninth, row) = ninth_.entry[r];

      const double plain = mixed_[0].entry[r];
      const double times_z = mixed_[1].entry[r];
      const int quantity = column < 4 ? last_entry : block_entries + column - 4;
      if (column == 0 || column >= 4) moments(quantity, row, 0) = plain, moments(quantity, row, 1) = times_z;
      if (column == 1) moments(quantity, row, 2) = times_z;
      if (column == 2 && row == 0) moments(quantity, ninth, 0) = plain, moments(quantity, ninth, 1) = times_z;
      if (column == 3 && row == 0) moments(quantity, ninth, 2) = plain;
    }
  }

 private:
  Tile<double> mass_[3], ninth_, mixed_[2];
};

/// 125 x 9 + 27 x 4 moments in fourteen 16 x 8 products. With m the 25 monomials x^a y^b, padded to 32, k the
/// last mass entry, and j the current and the charge:
///   m          x [eight mass entries] z^c   for c = 0 to 4
///   m          x [k, k z, ..., k z^4]
///   m(0 to 15) x [j, j z] and [j z^2, unused]
///
/// The 32 rows take two products, so these are 10, 2 and 2. The current needs only a, b <= 2, and the last of
/// those monomials is number 12. The padding repeats monomial 24, and `unpack` drops it.
template <>
class MomentTiles<Shape::tsc> {
  static constexpr int powers = 5;
  static constexpr int monomials = powers * powers;
  static constexpr int groups = 4;  // of eight monomials
  enum Row {
    z_row = monomials,
    mass_rows = z_row + 1,
    last_rows = mass_rows + 8,
    current_rows = last_rows + powers,
    row_count = current_rows + 8
  };

 public:
  using Table = Staging<double, row_count>;

  template <class Real>
  SEMIPIC_DEVICE static void stage(Table& table, const Real3& t, const Response<Real>& response,
                                   bool with_current) {
    stage_xy_monomials<powers, monomials>(table, t);
    table.put(z_row, t.z);
#pragma unroll
    for (int entry = 0; entry < last_entry; ++entry) table.put(mass_rows + entry, response.mass.entry[entry]);
    double k = response.mass.entry[last_entry];
#pragma unroll
    for (int c = 0; c < powers; ++c, k *= t.z) table.put(last_rows + c, k);
    if (!with_current) return;
#pragma unroll
    for (int plane = 0; plane <= charge_plane; ++plane) {
      const double j = plane == charge_plane ? response.density : response.flow[plane];
      table.put(current_rows + plane, j);
      table.put(current_rows + 4 + plane, j * t.z);
    }
  }

  SEMIPIC_DEVICE void multiply(const Table& table, int first) {
    const int column = Lanes::b_column(warp::lane());
    Two<double> m[groups];
#pragma unroll
    for (int g = 0; g < groups; ++g)
      m[g] = table.operand(min(g * tile_side + Lanes::a_row(warp::lane()), monomials - 1), first);
    const auto against_all = [&](Tile<double>(&tiles)[groups], Two<double> b) {
      multiply_16x8(tiles[0], tiles[1], m[0], m[1], b);
      multiply_16x8(tiles[2], tiles[3], m[2], m[3], b);
    };
    const Two<double> z = table.operand(z_row, first);
    Two<double> mass = table.operand(mass_rows + column, first);
#pragma unroll
    for (int c = 0; c < powers; ++c, mass = mass * z) against_all(mass_[c], mass);
    against_all(last_, table.operand(last_rows + min(column, powers - 1), first));
    const Two<double> current = table.operand(current_rows + column, first);
    multiply_16x8(current_[0][0], current_[0][1], m[0], m[1], current);
    multiply_16x8(current_[1][0], current_[1][1], m[0], m[1], current * z * z);
  }

  SEMIPIC_DEVICE void unpack(const MomentArray<Shape::tsc>& moments) const {
#pragma unroll
    for (int gr = 0; gr < groups * Lanes::results; ++gr) {
      const int g = gr / Lanes::results;
      const int r = gr % Lanes::results;
      const int xy = g * tile_side + Lanes::d_row(warp::lane());
      const int column = Lanes::d_column(warp::lane(), r);
      if (xy >= monomials) continue;
#pragma unroll
      for (int c = 0; c < powers; ++c) moments(column, xy, c) = mass_[c][g].entry[r];
      if (column < powers) moments(last_entry, xy, column) = last_[g].entry[r];
      if (g >= 2) continue;
      moments(block_entries + column % 4, xy, column / 4) = current_[0][g % 2].entry[r];
      if (column < 4) moments(block_entries + column, xy, 2) = current_[1][g % 2].entry[r];
    }
  }

 private:
  Tile<double> mass_[powers][groups], last_[groups], current_[2][2];
};

}  // namespace semipic
