#include "experiments/app/verify/mass_deviation.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "lib/core/box.hpp"

namespace semipic::verify {
namespace {

using reference::MassMatrix;
using reference::Matrix3;

/// Reads each owned row as the stencil that the operator applies, ghosts included, and folds its columns into
/// the box. Entries that a wall pins drop out, since no result depends on them.
template <class T>
MassMatrix unpack(const Problem& problem, const Field& mass) {
  const Layout& layout = mass.layout();
  std::vector<T> copy(mass.bytes().size() / sizeof(T));
  std::ranges::copy(mass.bytes().download(), std::as_writable_bytes(std::span(copy)).begin());
  const FieldView<const T> packed{copy.data(), layout.size(), mass.width()};
  const int reach = reach_of(problem.shape);

  MassMatrix pairs(problem.grid, problem.shape);
  for_each_point(layout.nodes, [&](Int3 local) {
    const reference::Image row = reference::fold(problem.grid, layout.first + local);
    for_each_point({-reach, -reach, -reach}, {reach + 1, reach + 1, reach + 1}, [&](Int3 step) {
      const Int3 lower = local + Int3{std::min(step.x, 0), std::min(step.y, 0), std::min(step.z, 0)};
      const Int3 distance{std::abs(step.x), std::abs(step.y), std::abs(step.z)};
      const T* stored = packed.block(kind_of(problem.shape, distance), layout.index(lower));
      const reference::Image column = reference::fold(problem.grid, row.node + step);
      Matrix3& block = pairs(row.node, column.node);
      if (mass.width() == 1) {
        block[0][0] += stored[0];
        return;
      }
      for (int i = 0; i < 3; ++i) {
        for (int j = 0; j < 3; ++j) block[i][j] += row.electric[i] * column.electric[j] * stored[3 * i + j];
      }
    });
  });
  return pairs;
}

}  // namespace

Deviation mass_deviation(const Problem& problem, const Field& mass, const MassMatrix& expected,
                         const HostField& scale) {
  const MassMatrix actual =
      mass.scalar() == Scalar::f32 ? unpack<float>(problem, mass) : unpack<double>(problem, mass);
  const Layout& layout = mass.layout();
  Deviation worst;
  for_each_point(layout.first, layout.first + layout.nodes, [&](Int3 row) {
    expected.for_each_in_row(row, [&](Int3 column, const Matrix3& wanted) {
      const Matrix3& block = actual(row, column);
      for (int entry = 0; entry < mass.width(); ++entry) {
        const int i = entry / 3;
        const int j = entry % 3;
        worst.note(block[i][j], wanted[i][j], scale(0, row), [&] {
          const std::string name = mass.width() == 1 ? "M" : fmt::format("M_{}{}", "xyz"[i], "xyz"[j]);
          return name + " between " + to_string(row) + " and " + to_string(column);
        });
      }
    });
  });
  return worst;
}

}  // namespace semipic::verify
