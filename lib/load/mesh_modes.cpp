// The ranks along an axis each hold a piece of the same lines. They deal these out whole, transform them, and
// hand the pieces back, so that no rank holds much more than its own box.
#include "lib/load/mesh_modes.hpp"

#include <algorithm>

namespace semipic::detail {
namespace {

using Values = std::vector<double>;

/// The ranks along one axis, through this one.
struct Row {
  const Context& context;
  int axis;
  Split split = context.domain().split();
  Int3 place = split.place_of(context.domain().rank());
  std::size_t lines = product(context.layout().cells) / context.layout().cells[axis];

  int size() const { return split.ranks[axis]; }
  std::size_t first_line(int member) const { return lines * member / size(); }
  std::size_t lines_of(int member) const { return first_line(member + 1) - first_line(member); }
  std::size_t first_cell(int member) const { return split.first_cell(axis, member); }
  std::size_t cells_of(int member) const { return first_cell(member + 1) - first_cell(member); }

  /// Calls `meet(member)` for each, in an order in which the two always meet each other.
  template <class Meet>
  void meet_each(const Meet& meet) const {
    for (int round = 0; round < size(); ++round) meet((round + size() - place[axis]) % size());
  }

  void swap(int member, std::span<const double> outgoing, std::span<double> incoming) const {
    if (member == place[axis]) return static_cast<void>(std::ranges::copy(outgoing, incoming.begin()));
    Int3 other = place;
    other[axis] = member;
    const Communicator& ranks = context.communicator();
    if (member > place[axis]) ranks.send(std::as_bytes(outgoing), split.rank_at(other));
    ranks.receive(std::as_writable_bytes(incoming), split.rank_at(other));
    if (member < place[axis]) ranks.send(std::as_bytes(outgoing), split.rank_at(other));
  }
};

template <class Task>
void on_whole_lines(const Row& row, Values& pieces, const Task& task) {
  if (row.size() == 1) return task(pieces);
  const int self = row.place[row.axis];
  const std::size_t length = row.split.cells[row.axis], mine = row.lines_of(self);
  const auto dealt_to = [&](int member) {
    return std::span(pieces).subspan(row.first_line(member) * row.cells_of(self),
                                     row.lines_of(member) * row.cells_of(self));
  };
  Values whole(mine * length), theirs;
  row.meet_each([&](int member) {
    const std::size_t cells = row.cells_of(member);
    theirs.resize(mine * cells);
    row.swap(member, dealt_to(member), theirs);
    for (std::size_t line = 0; line < mine; ++line)
      std::copy_n(&theirs[line * cells], cells, &whole[line * length + row.first_cell(member)]);
  });
  task(whole);
  row.meet_each([&](int member) {
    const std::size_t cells = row.cells_of(member);
    theirs.resize(mine * cells);
    for (std::size_t line = 0; line < mine; ++line)
      std::copy_n(&whole[line * length + row.first_cell(member)], cells, &theirs[line * cells]);
    row.swap(member, theirs, dealt_to(member));
  });
}

}  // namespace

MeshModes::MeshModes(const Context& context)
    : context_(context),
      axes_{{{context.problem().grid, 0}, {context.problem().grid, 1}, {context.problem().grid, 2}}} {}

void MeshModes::to_modes(MeshValues& values) const {
  for (int axis = 0; axis < 3; ++axis) transform(values, axis, &AxisModes::to_modes);
}

void MeshModes::to_cells(MeshValues& values) const {
  for (int axis = 0; axis < 3; ++axis) transform(values, axis, &AxisModes::to_cells);
}

void MeshModes::transform(MeshValues& values, int axis,
                          void (AxisModes::*task)(std::span<double>) const) const {
  if (context_.problem().grid.cells[axis] == 1) return;
  const Int3 cells = context_.layout().cells;
  Vec3<std::int64_t> stride;
  const int next = axis == 0 ? 1 : 0, last = axis == 2 ? 1 : 2;
  stride[axis] = 1;
  stride[next] = cells[axis];
  stride[last] = stride[next] * cells[next];
  Values pieces(product(cells));
  const auto in_line = [&](Int3 cell) -> double& {
    return pieces[dot(vec_cast<std::int64_t>(cell), stride)];
  };
  for_each_point_in_parallel(cells, [&](Int3 cell) { in_line(cell) = values(cell); });
  on_whole_lines(Row{context_, axis}, pieces, [&](Values& lines) { (axes_[axis].*task)(lines); });
  for_each_point_in_parallel(cells, [&](Int3 cell) { values(cell) = in_line(cell); });
}

}  // namespace semipic::detail
