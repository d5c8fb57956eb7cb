#include "strategies/frames/gpu/held_sums.hpp"

#include <algorithm>

#include "lib/core/box.hpp"
#include "lib/exec/dispatch.hpp"
#include "lib/exec/for_each.hpp"
#include "strategies/frames/gpu/bin_parts.hpp"

namespace semipic {
namespace {

/// A thread adds up to 2^this of a cell's rows in one round.
constexpr int bits_per_round = 5;

int bits_after_round(int bits) { return std::max(bits - bits_per_round, 0); }

struct AddRows {
  HeldRows from, to;
  int row_size, rows_each;

  SEMIPIC_HD void operator()(std::size_t value) const {
    const std::size_t row = value / row_size, first = row * rows_each;
    const double* values = from.values + first * row_size + value % row_size;
    double sum = 0;
    bool filled = false;
#pragma unroll 8
    for (int n = 0; n < rows_each; ++n) {
      const bool own = from.filled[first + n] != 0;
      sum += own ? values[n * row_size] : 0;
      filled |= own;
    }
    to.values[value] = sum;
    if (value % row_size == 0) to.filled[row] = filled ? 1 : 0;
  }
};

/// A field of either type.
struct AnyField {
  void* data;
  bool single;

  explicit AnyField(Field& field) : data(field.bytes().data()), single(field.scalar() == Scalar::f32) {}
  SEMIPIC_HD void add(std::size_t index, double value) const {
    if (single) {
      static_cast<float*>(data)[index] += static_cast<float>(value);
    } else {
      static_cast<double*>(data)[index] += value;
    }
  }
};

/// A thread takes one number of one stored point. Neighbouring threads take the same point, so that they use
/// all of a row while it is in the cache.
template <Shape shape>
struct CollectRows {
  static constexpr int side = support_of(shape), mass_numbers = kinds_of(shape) * block_entries;
  static constexpr int numbers = mass_numbers + CellRow::planes;

  Layout layout;
  Int3 cells;
  HeldRows rows;
  AnyField mass, current;
  bool with_current;

  SEMIPIC_HD void operator()(std::size_t thread) const {
    constexpr CellRow row{shape};
    const auto point = static_cast<int>(thread / numbers), number = static_cast<int>(thread % numbers);
    const bool is_mass = number < mass_numbers;
    if (!is_mass && !with_current) return;
    const int kind = is_mass ? number / block_entries : 0;
    const int entry = is_mass ? number % block_entries : number - mass_numbers;
    const Int3 distance = distance_of(shape, kind), stored = point_at(point, layout.extent);
    int cell_of[3][side];
    SEMIPIC_UNROLL
    for (int n = 0; n < 3 * side; ++n)
      cell_of[n / side][n % side] = cell_with(n / side, stored[n / side], {n % side, distance[n / side]});

    double sum = 0;
    SEMIPIC_UNROLL
    for (int n = 0; n < kinds_of(shape); ++n) {
      const Int3 low = distance_of(shape, n);
      const Int3 cell{cell_of[0][low.x], cell_of[1][low.y], cell_of[2][low.z]};
      const int own = (cell.z * cells.y + cell.y) * cells.x + cell.x;
      const Int3 pairs{number_of(shape, {low.x, distance.x}), number_of(shape, {low.y, distance.y}),
                       number_of(shape, {low.z, distance.z})};
      const int place = (is_mass ? row.block(pairs) : row.node(low)) + entry;
      const bool adds = cell.x >= 0 && cell.y >= 0 && cell.z >= 0 && rows.filled[own] != 0;
      sum += adds ? rows.values[static_cast<std::size_t>(own) * row.size() + place] : 0;
    }
    if (sum == 0) return;
    if (is_mass) return mass.add((kind * layout.size() + point) * block_entries + entry, sum);
    current.add(entry * layout.size() + point, sum);
  }

  /// The cell whose `pair` begins at this stored position, or a negative number if there is none.
  SEMIPIC_HD int cell_with(int axis, int stored, NodePair pair) const {
    if (pair.low + pair.distance >= side) return -1;
    const int cell = stored - layout.ghost[axis] - first_node_of(shape) - pair.low;
    if (layout.ghost[axis] == 0) return layout.stored(axis, cell);
    return cell < cells[axis] ? cell : -1;
  }
};

}  // namespace

HeldRows HeldSums::open(const Context& context, const Particles& particles, const Selection& selection) {
  if (!context.repeatable()) return {};
  Executor& exec = context.exec();
  part_bits_ = BinParts::bits_for(exec, particles, selection);
  const std::size_t cells = particles.grid().cell_count();
  std::size_t rows = cells;
  for (int bits = part_bits_; bits > 0; bits = bits_after_round(bits)) rows += cells << bits;
  if (filled_.size() < rows) {
    values_ = {};
    values_ = Array<double>(exec, rows * CellRow{context.problem().shape}.size());
    filled_ = Array<std::uint8_t>(exec, rows);
  }
  exec.zero(filled_.data(), cells << part_bits_);
  return {values_.data(), filled_.data()};
}

void HeldSums::close(const Context& context, const BinGrid& grid, Moments& moments) {
  if (!context.repeatable()) return;
  Executor& exec = context.exec();
  const int row_size = CellRow{context.problem().shape}.size();
  const std::size_t cells = grid.cell_count();
  HeldRows rows{values_.data(), filled_.data()};
  for (int bits = part_bits_; bits > 0; bits = bits_after_round(bits)) {
    const int left = bits_after_round(bits);
    const HeldRows fewer{rows.values + (cells << bits) * row_size, rows.filled + (cells << bits)};
    for_each(exec, (cells << left) * row_size, AddRows{rows, fewer, row_size, 1 << (bits - left)});
    rows = fewer;
  }
  with_shape(context.problem().shape, [&]<class S>(S) {
    for_each(exec, context.layout().size() * CollectRows<S::value>::numbers,
             CollectRows<S::value>{context.layout(), grid.cells, rows, AnyField(moments.mass),
                                   AnyField(moments.current), moments.quantities == Quantities::all});
  });
}

}  // namespace semipic
