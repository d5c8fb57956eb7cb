// Kernels that reduce one rank's part of a mesh quantity. Results go to device memory.
#pragma once

#include "lib/data/field.hpp"
#include "lib/exec/kernels.hpp"

namespace semipic {

/// A box of real or complex numbers. Point p is element dot(p, stride).
struct BoxValues {
  const void* real;
  const double* imaginary;  ///< null for real numbers
  Scalar scalar;
  Int3 stride;
};

/// A complex sparse matrix in compressed rows, which acts along one axis of a box.
struct AxisMatrix {
  struct Entry {
    int point;
    double real, imaginary;
  };
  const int* row_begin;
  const Entry* entries;

  /// Where `modes` is set, the rows are Fourier modes, and none is stored. `entries` then holds `period`
  /// roots of unity, and the one of point i is number mode * (first + 2 i), modulo the period.
  struct Waves {
    const int* modes = nullptr;
    int points = 0;
    std::int64_t period = 0, first = 0;
    int low_wall = -1, high_wall = -1;  ///< points that count half
  } waves{};
};

struct FieldSumKernels : KernelTable {
  /// The three sums of a component's square over the owned points; a node counts half for each of its walls.
  virtual void squares(Executor& exec, const Field& vector, double* out) const = 0;
  /// The same sums of E x B on the nodes. The ghosts of `b` are filled.
  virtual void cross_products(Executor& exec, const Field& e, const Field& b, double* out) const = 0;
  /// Writes a box of `extent` with x fastest: all the real parts, then all the imaginary parts.
  virtual void contract(Executor& exec, const BoxValues& values, int axis, const AxisMatrix& matrix,
                        Int3 extent, double* out) const = 0;
};

}  // namespace semipic
