// The moment form for a warp that walks along a row of cells. Along the row the tiles hold products of the
// weights themselves, each for one node, and keep them until the warp has passed that node's last cell. So a
// cell adds one plane of nodes to the mesh, and not two or three. Along the other live axes the tiles hold
// powers of the offset. See docs/packed-sort.md.
//
// Powers of the offset would not do along the row: they count from each cell's own centre, so two cells' sums
// cannot be added. A product of weights belongs to a pair of nodes, whichever cell it comes from. The tiles'
// rows, called places, are used in rotation, so that no sum has to move between lanes. For CIC:
//
//                          in cell 4    in cell 5    in cell 6
//   place 0, distance 0    (4, 4) *     (6, 6)       (6, 6) *
//   place 1, distance 0    (5, 5)       (5, 5) *     (7, 7)
//   place 2, distance 1    (4, 5) *     (5, 6) *     (6, 7) *
//
// An entry is the pair of nodes along x that the place is summing. A star marks the sums that are finished
// when the warp leaves the cell; `leave` adds them to the mesh and zeroes their places. That is 2 of the 3
// places for CIC and 3 of the 6 for TSC, and the atomic additions fall in proportion.
//
// x, y and z here are the axes in the order of LiveAxes.
#pragma once

#include "lib/data/live_axes.hpp"
#include "strategies/deposit/moment/bases.hpp"
#include "strategies/deposit/stream/mesh_sink.hpp"
#include "strategies/frames/gpu/cell_deposit.hpp"
#include "strategies/frames/gpu/hints.hpp"
#include "strategies/frames/gpu/mma_tile.hpp"

namespace semipic::stream {

/// The basis along an ignorable axis.
struct OnlyOne {
  static constexpr int functions = 1, powers = 1;
  SEMIPIC_HD static constexpr double coefficient(int /*function*/, int /*power*/) { return 1; }
};

/// A row for each quantity and a column for each lane, stored four columns at a time. With an odd number of
/// rows neither the lanes' writes nor the operands' reads meet in a bank. Each number of an operand has a
/// load of its own, since the instruction wants other neighbours in its registers than a wider load would
/// bring.
template <int wanted_rows>
struct BatchTable {
  static constexpr int rows = wanted_rows | 1;
  static constexpr int depth = batch_size / 2;
  double value[rows * warp::size];

  SEMIPIC_DEVICE void put(int row, double quantity) {
    value[(warp::lane() / depth * rows + row) * depth + warp::lane() % depth] = quantity;
  }
  /// The particles that this lane supplies to the batch that starts at `first`.
  SEMIPIC_DEVICE static int particle(int first, int which) {
    return first + which * depth + Lanes::depth(warp::lane());
  }
  SEMIPIC_DEVICE Two<double> operand(int row, int first) const {
    const double* own = value + first * rows + row * depth + Lanes::depth(warp::lane());
    return {own[0], own[rows * depth]};
  }
};

template <Shape shape, int dims>
class SlidingSums {
  static constexpr int side = support_of(shape);
  static constexpr int planes = charge_plane + 1;
  static constexpr int last_entry = block_entries - 1;
  template <int axis>
  using Pairs = std::conditional_t<(axis < dims), PairBasis<shape>, OnlyOne>;
  template <int axis>
  using Nodes = std::conditional_t<(axis < dims), NodeBasis<shape>, OnlyOne>;
  static constexpr int mass_y = Pairs<1>::powers, mass_z = Pairs<2>::powers;
  static constexpr int current_y = Nodes<1>::powers, current_z = Nodes<2>::powers;

  // The tiles' rows are a place along x times a power of y: first the mass matrix's, then the current's. A
  // distance d has side - d places, and node n takes place n modulo their number.
  static constexpr int mass_rows = pairs_of(shape) * mass_y;
  static constexpr int all_rows = mass_rows + side * current_y;
  static constexpr int groups = (all_rows + tile_side - 1) / tile_side;
  static constexpr int mass_groups = (mass_rows + 2 * tile_side - 1) / (2 * tile_side) * 2;
  /// The last mass entry and the current fit in one product.
  static constexpr bool joint = groups <= 2;
  static constexpr int current_group = joint ? 0 : mass_rows / tile_side;
  static constexpr int current_column = joint ? mass_z : 0;
  static constexpr int powers_per_product = !joint && dims == 3 ? 2 : 1;
  static constexpr int current_products = (current_z + powers_per_product - 1) / powers_per_product;

  // The tiles' columns: eight mass entries, the last one times each power of z, and the current.
  enum Row {
    last_rows = all_rows,
    current_rows = last_rows + mass_z,
    z_row = current_rows + planes * powers_per_product,
    entry_rows = z_row + 1,
    row_count = entry_rows + last_entry
  };
  static constexpr int blocks_width = side * block_entries;

 public:
  struct Shared {
    BatchTable<row_count> table;
    // Finished moments, by power of y and of z.
    double mass[mass_y][Pairs<2>::functions][blocks_width];
    double current[current_y][current_z][side * planes];
  };

  SEMIPIC_DEVICE explicit SlidingSums(Shared& shared) : shared_(shared) {}

  /// Enters this lane's particle in the table. Call warp::sync before `add`.
  SEMIPIC_DEVICE void stage(int cell_x, const Real3& offset, const Response<double>& response) {
    const Real3 t = centred<double>(offset);
    double w[side];
#pragma unroll
    for (int n = 0; n < side; ++n) w[n] = weight<shape>(n, offset.x);
    auto& table = shared_.table;
    int place = 0;
#pragma unroll
    for (int distance = 0; distance < side; ++distance) {
      const int places = side - distance;
      // The rotation is made by selecting, since an index known only at run time would put `w` in memory.
      const int turn = static_cast<int>(static_cast<unsigned>(cell_x) % places);
#pragma unroll
      for (int n = 0; n < places; ++n, ++place) {
        double low = w[n], high = w[n + distance];
#pragma unroll
        for (int other = 1; other < places; ++other) {
          const int node = (n + places - other) % places;
          if (turn == other) low = w[node], high = w[node + distance];
        }
        put_powers<mass_y>(place * mass_y, low * high, t.y);
        if (distance == 0) put_powers<current_y>(mass_rows + n * current_y, low, t.y);
      }
    }
#pragma unroll
    for (int entry = 0; entry < last_entry; ++entry)
      table.put(entry_rows + entry, response.mass.entry[entry]);
    put_powers<mass_z>(last_rows, response.mass.entry[last_entry], t.z);
#pragma unroll
    for (int plane = 0; plane < planes; ++plane) {
      const double j = plane == charge_plane ? response.density : response.flow[plane];
      table.put(current_rows + plane, j);
      if constexpr (powers_per_product == 2) table.put(current_rows + planes + plane, j * t.z);
    }
    if constexpr (dims == 3) table.put(z_row, t.z);
  }

  /// Adds the particles of lanes [first, end), which are of one cell.
  SEMIPIC_DEVICE void add(int first, int end) {
    if (end - first == warp::size) {  // with no branch between batches, their loads overlap the products
#pragma unroll
      for (int batch = 0; batch < warp::size; batch += batch_size) multiply(batch, true, true);
      return;
    }
#pragma unroll 1
    for (int batch = first / batch_size * batch_size; batch < end; batch += batch_size) {
      const int one = shared_.table.particle(batch, 0), other = shared_.table.particle(batch, 1);
      multiply(batch, one >= first && one < end, other >= first && other < end);
    }
  }

  /// Leaves `cell` for one that lies `steps` further along its row; `side` or more leaves the row.
  SEMIPIC_DEVICE void leave(Int3 cell, int steps, const LiveAxes& axes, const MeshSinks& sinks) {
    const int passed = min(steps, side);
    // The first node along x has sums at every distance, and fills the lanes. The others fit in one more
    // turn.
#pragma unroll 1
    for (int turn = 0; turn < min(passed, 2); ++turn) {
      take_out(cell.x, turn, turn == 0 ? 1 : passed);
      if (turn == 0) take_out_current(cell.x, passed);
      warp::sync();
      sinks.with_type([&](auto number) {
        using T = decltype(number);
        const int lane = unhoisted_lane(), group = lane / block_entries;
        const int node = group + turn < side ? turn : 2;
        if (group < side && node < passed)
          add_blocks<T>(lane, node, node == turn ? group : 0, cell, axes, sinks);
        if (turn == 0 && lane < passed * planes) add_current<T>(lane, cell, axes, sinks);
      });
      warp::sync();
    }
  }

 private:
  template <int count>
  SEMIPIC_DEVICE void put_powers(int row, double value, double t) {
#pragma unroll
    for (int power = 0; power < count; ++power, value *= t) shared_.table.put(row + power, value);
  }

  /// A batch may straddle two cells. A particle of the other cell is left out by zeroing its columns.
  SEMIPIC_DEVICE void multiply(int batch, bool with_first, bool with_second) {
    const auto& table = shared_.table;
    const auto columns = [&](int row) {
      const Two<double> both = table.operand(row + Lanes::b_column(warp::lane()), batch);
      return Two<double>{with_first ? both.first : 0, with_second ? both.second : 0};
    };
    Two<double> a[groups];
#pragma unroll
    for (int g = 0; g < groups; ++g) a[g] = table.operand(g * tile_side + Lanes::a_row(warp::lane()), batch);
    const auto product = [&](Tile<double>* tiles, int g, Two<double> b) {
      multiply_16x8(tiles[0], tiles[1], a[g], a[min(g + 1, groups - 1)], b);
    };
    const Two<double> z = dims == 3 ? table.operand(z_row, batch) : Two<double>{};

    Two<double> b = columns(entry_rows);
#pragma unroll
    for (int c = 0; c < mass_z; ++c, b = b * z) {
#pragma unroll
      for (int g = 0; g < mass_groups; g += 2) product(&mass_[c][g], g, b);
    }
    b = columns(last_rows);
    if constexpr (!joint) {
#pragma unroll
      for (int g = 0; g < mass_groups; g += 2) product(&last_[g], g, b);
      b = columns(current_rows);
    }
#pragma unroll
    for (int c = 0; c < current_products; ++c, b = powers_per_product == 2 ? b * z * z : b * z)
      product(current_[c], current_group, b);
  }

  SEMIPIC_DEVICE static void take(double& sum, double& to) { to = sum, sum = 0; }

  /// Which node of the support of cell `x` has this place, out of `places`.
  template <int places>
  SEMIPIC_DEVICE static int node_in(int place, unsigned x) {
    const int node = place - static_cast<int>(x % places);
    return node < 0 ? node + places : node;
  }

  /// Moves the mass matrix's sums at the nodes [first, end) of a cell to shared memory, and zeroes them.
  SEMIPIC_DEVICE void take_out(unsigned x, int first, int end) {
    const int lane = unhoisted_lane();
#pragma unroll
    for (int g = 0; g < mass_groups; ++g) {
      const int row = g * tile_side + Lanes::d_row(lane);
      const int place = row / mass_y, b = row % mass_y;
      const int distance = place < side ? 0 : place < 2 * side - 1 ? 1 : 2;
      const int node = distance == 0   ? node_in<side>(place, x)
                       : distance == 1 ? node_in<side - 1>(place - side, x)
                                       : 0;
      if (row >= mass_rows || node < first || node >= end) continue;
      const int block = (node == 2 ? 2 : distance) * block_entries;
#pragma unroll
      for (int r = 0; r < Lanes::results; ++r) {
        const int column = Lanes::d_column(lane, r);
#pragma unroll
        for (int c = 0; c < mass_z; ++c) take(mass_[c][g].entry[r], shared_.mass[b][c][block + column]);
        double& last = joint ? current_[0][g % 2].entry[r] : last_[g].entry[r];
        if (column < mass_z) take(last, shared_.mass[b][column][block + last_entry]);
      }
    }
  }

  /// The same for the current at the nodes below `end`.
  SEMIPIC_DEVICE void take_out_current(unsigned x, int end) {
    const int lane = unhoisted_lane();
#pragma unroll
    for (int g = current_group; g < groups; ++g) {
      const int row = g * tile_side + Lanes::d_row(lane) - mass_rows;
      const int node = node_in<side>(row / current_y, x);
      if (row < 0 || row >= side * current_y || node >= end) continue;
#pragma unroll
      for (int cr = 0; cr < current_products * Lanes::results; ++cr) {
        const int column = Lanes::d_column(lane, cr % Lanes::results) - current_column;
        const int c = cr / Lanes::results * powers_per_product + column / planes;
        if (column >= 0 && column < planes * powers_per_product && c < current_z) {
          take(current_[cr / Lanes::results][g - current_group].entry[cr % Lanes::results],
               shared_.current[row % current_y][c][node * planes + column % planes]);
        }
      }
    }
  }

  /// Turns one column's moments into the sums over the basis functions of z, in place, and then over those of
  /// y. These go to `own + y_bytes(y function) + z_bytes(z function)`.
  template <class T, class Y, class Z, int width, class YBytes, class ZBytes>
  SEMIPIC_DEVICE static void expand(double (&moments)[Y::powers][Z::functions][width], int column, char* own,
                                    const YBytes& y_bytes, const ZBytes& z_bytes, double scale) {
    [[maybe_unused]] constexpr int unrolled = Z::functions > 3 ? 1 : 5;  // the largest would spill registers
#pragma unroll unrolled
    for (int b = 0; b < (dims == 3 ? Y::powers : 0); ++b) {
      double line[Z::powers];
#pragma unroll
      for (int c = 0; c < Z::powers; ++c) line[c] = moments[b][c][column];
#pragma unroll
      for (int z = 0; z < Z::functions; ++z)
        moments[b][z][column] = combine<Z>(z, [&](int c) { return line[c]; });
    }
#pragma unroll unrolled
    for (int z = 0; z < Z::functions; ++z) {
      double line[Y::powers];
#pragma unroll
      for (int b = 0; b < Y::powers; ++b) line[b] = moments[b][z][column];
      char* const plane = own + z_bytes(z);
#pragma unroll
      for (int y = 0; y < Y::functions; ++y)
        add_to(reinterpret_cast<T*>(plane + y_bytes(y)), combine<Y>(y, [&](int b) { return line[b]; }),
               scale);
    }
  }

  SEMIPIC_DEVICE static unsigned part(const LiveAxes& axes, Int3 cell, int axis, int node) {
    return axis < dims ? axes.part(axis, cell[axis] + first_node_of(shape) + node) : 0;
  }

  /// A lane takes one entry at one node and distance along x.
  template <class T>
  SEMIPIC_DEVICE void add_blocks(int lane, int node, int distance, Int3 cell, const LiveAxes& axes,
                                 const MeshSinks& sinks) const {
    constexpr unsigned block_bytes = block_entries * sizeof(T);
    const std::size_t kind_bytes = sinks.points * block_bytes;
    char* const own = static_cast<char*>(sinks.mass) + distance * axes.kind_stride.x * kind_bytes +
                      std::size_t{part(axes, cell, 0, node)} * block_bytes + lane % block_entries * sizeof(T);
    // Where a pair of nodes along y or z files its blocks.
    const auto place = [&](int pair, int axis) -> std::size_t {
      if (axis >= dims) return 0;
      const NodePair nodes = pair_at(shape, pair);
      return nodes.distance * (axes.kind_stride[axis] * kind_bytes) +
             std::size_t{part(axes, cell, axis, nodes.low)} * block_bytes;
    };
    expand<T, Pairs<1>, Pairs<2>>(
        shared_.mass, lane, own, [&](int y) { return place(y, 1); }, [&](int z) { return place(z, 2); },
        sinks.mass_scale);
  }

  template <class T>
  SEMIPIC_DEVICE void add_current(int lane, Int3 cell, const LiveAxes& axes, const MeshSinks& sinks) const {
    const unsigned plane = lane % planes;
    const double scale = plane == charge_plane ? sinks.charge_scale : sinks.current_scale;
    T* const own = static_cast<T*>(sinks.current) + plane * sinks.points + part(axes, cell, 0, lane / planes);
    const auto place = [&](int node, int axis) { return part(axes, cell, axis, node) * sizeof(T); };
    expand<T, Nodes<1>, Nodes<2>>(
        shared_.current, lane, reinterpret_cast<char*>(own), [&](int y) { return place(y, 1); },
        [&](int z) { return place(z, 2); }, scale);
  }

  Shared& shared_;
  Tile<double> mass_[mass_z][mass_groups], last_[mass_groups], current_[current_products][2];
};

}  // namespace semipic::stream
