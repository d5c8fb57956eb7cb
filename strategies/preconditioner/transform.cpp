#include "strategies/preconditioner/transform.hpp"

#include <algorithm>

namespace semipic::detail {
namespace {

constexpr int block_rows = TransformPass::block_rows;

/// The shortest run of columns, around a ring of `size`, that holds all the used ones: its first and its
/// length.
std::pair<int, int> shortest_run(std::vector<int> used, int size) {
  if (used.empty()) return {0, 1};
  std::ranges::sort(used);
  std::pair<int, int> run{used.front(), used.back() - used.front() + 1};
  for (std::size_t i = 1; i < used.size(); ++i) {
    const int length = size - (used[i] - used[i - 1]) + 1;
    if (length < run.second) run = {used[i], length};
  }
  return run;
}

}  // namespace

AxisMatrix selection(int first, int count, int columns) {
  AxisMatrix matrix{count, columns, {{}}};
  for (int row = 0; row < count; ++row) matrix.components[0].push_back({row, first + row, 1});
  return matrix;
}

Transform::Stored Transform::store(Executor& exec, const AxisMatrix& matrix, bool exact) {
  TransformPass pass{.blocks = (matrix.rows + block_rows - 1) / block_rows,
                     .rows = matrix.rows,
                     .columns = matrix.columns,
                     .exact = exact};
  std::vector<std::vector<int>> used(pass.blocks);
  for (const auto& entries : matrix.components) {
    for (const AxisMatrix::Entry& entry : entries) used[entry.row / block_rows].push_back(entry.column);
  }
  std::vector<int> first;
  for (std::vector<int>& columns : used) {
    const auto [start, length] = shortest_run(std::move(columns), matrix.columns);
    first.push_back(start);
    pass.depth = std::max(pass.depth, length);
  }
  pass.dense = 3 * pass.depth > 2 * matrix.columns;
  if (pass.dense) {
    pass.depth = matrix.columns;
    std::ranges::fill(first, 0);
  }

  const std::size_t block_size = static_cast<std::size_t>(pass.padded_depth()) * block_rows;
  pass.component_stride = matrix.components.size() > 1 ? pass.blocks * block_size : 0;
  std::vector<float> values(matrix.components.size() * pass.blocks * block_size);
  const TransformKernels& table = kernels<TransformKernels>(exec);
  for (std::size_t c = 0; c < matrix.components.size(); ++c) {
    for (const AxisMatrix::Entry& entry : matrix.components[c]) {
      const int block = entry.row / block_rows;
      const int column = (entry.column - first[block] + matrix.columns) % matrix.columns;
      values[c * pass.component_stride + block * block_size +
             table.place_in_block(column, entry.row % block_rows)] += entry.value;
    }
  }
  std::vector<Half> halves;
  if (exec.backend() == Backend::cuda && pass.dense && !exact)
    std::ranges::transform(values, std::back_inserter(halves), to_half);
  Stored stored{{exec, values}, {exec, halves}, {exec, first}, pass};
  stored.pass.halves = stored.halves.data();
  stored.pass.values = stored.values.data();
  stored.pass.first = stored.first.data();
  return stored;
}

Transform::Transform(Executor& exec, const std::array<AxisMatrix, 3>& axes, int planes, bool exact)
    : exec_(&exec) {
  std::size_t size = static_cast<std::size_t>(axes[0].columns) * axes[1].columns * axes[2].columns;
  room_ = planes * size;
  for (int axis = 2; axis >= 0; --axis) {
    if (axes[axis].components.empty()) continue;
    TransformPass& pass = passes_.emplace_back(store(exec, axes[axis], exact)).pass;
    pass.others = static_cast<int>(size / pass.columns);
    pass.planes = planes;
    size = static_cast<std::size_t>(pass.others) * pass.rows;
    room_ = std::max(room_, planes * size);
  }
}

float* Transform::run(float* in, float* a, float* b, const int* skip, float* out) const {
  if (passes_.empty()) {
    float* to = out != nullptr ? out : in == a ? b : a;
    exec_->copy(to, in, room_ * sizeof(float));
    return to;
  }
  for (const Stored& stored : passes_) {
    float* to = out != nullptr && &stored == &passes_.back() ? out : in == a ? b : a;
    kernels<TransformKernels>(*exec_).run(*exec_, stored.pass, in, to, skip);
    in = to;
  }
  return in;
}

}  // namespace semipic::detail
