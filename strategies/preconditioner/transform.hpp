// Separable linear maps of a mesh, done as one matrix product for each axis. They serve any length, wall and
// window alike, and need no library. A dense one costs an axis's length for each value.
#pragma once

#include <array>
#include <vector>

#include "lib/exec/array.hpp"
#include "lib/exec/half.hpp"
#include "lib/exec/kernels.hpp"

namespace semipic::detail {

/// A matrix as it is built: for each of 1 or 3 components, its entries in any order. Repeated ones add up.
struct AxisMatrix {
  struct Entry {
    int row, column;
    float value;
  };
  int rows = 1, columns = 1;
  std::vector<std::vector<Entry>> components;  ///< none for a flat axis, which is left as it is
};

/// out[plane][i][row] = sum over columns of matrix[row][column] in[plane][column][i]. It maps the slowest
/// axis and makes it the fastest, so three of them restore the order.
struct TransformPass {
  static constexpr int block_rows = 16, depth_step = 8;
  /// Each block of rows has entries in `depth` columns from `first[block]` on, which wrap around.
  const float* values;  ///< [component][block][column][row], with `depth` padded to its step
  const int* first;
  int blocks, depth;
  std::size_t component_stride;  ///< 0 if all planes have one matrix
  int rows, columns;
  int others;  ///< values of i
  int planes;
  bool dense;          ///< every `first` is 0
  bool exact;          ///< to FP32 rounding; otherwise TF32 will do
  const Half* halves;  ///< `values` in FP16, which has TF32's digits, if the pass is dense and not exact

  SEMIPIC_HD int padded_depth() const { return (depth + depth_step - 1) / depth_step * depth_step; }
};

struct TransformKernels : KernelTable {
  /// Where entry [column][row] of a block is stored within it.
  virtual int place_in_block(int column, int row) const = 0;
  virtual void run(Executor& exec, const TransformPass& pass, const float* in, float* out,
                   const int* skip) const = 0;
};

class Transform {
 public:
  Transform() = default;
  Transform(Executor& exec, const std::array<AxisMatrix, 3>& axes, int planes, bool exact);

  /// The most values that any pass writes.
  std::size_t room() const { return room_; }
  /// Passes go back and forth between `a` and `b`, one of which may be `in`. The last writes to `out` if that
  /// is given. Returns the result.
  float* run(float* in, float* a, float* b, const int* skip, float* out = nullptr) const;

 private:
  struct Stored {
    Array<float> values;
    Array<Half> halves;
    Array<int> first;
    TransformPass pass;
  };
  static Stored store(Executor& exec, const AxisMatrix& matrix, bool exact);

  Executor* exec_ = nullptr;
  std::vector<Stored> passes_;
  std::size_t room_ = 0;
};

/// Takes `count` points from `first` on, of `columns`.
AxisMatrix selection(int first, int count, int columns);

}  // namespace semipic::detail
