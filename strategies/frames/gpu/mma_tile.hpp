// The matrix-core instructions, and the table in shared memory that feeds them. A call contracts over eight
// particles, of which a lane supplies two.
#pragma once

#include "lib/exec/warp.hpp"
#include "strategies/frames/gpu/tile_lanes.hpp"

namespace semipic {

#ifdef __HIPCC__
using Lanes = AmdLanes;
#else
using Lanes = NvidiaLanes;
#endif

inline constexpr int tile_side = 8;
inline constexpr int batch_size = 8;

/// One quantity of two neighbouring particles, read from shared memory in one access.
template <class Real>
struct alignas(2 * sizeof(Real)) Two {
  Real first, second;
  SEMIPIC_DEVICE Two operator*(const Two& other) const {
    return {first * other.first, second * other.second};
  }
};

/// This lane's entries of an 8 x 8 accumulator.
template <class Real>
struct Tile {
  Real entry[Lanes::results] = {};
};

SEMIPIC_DEVICE void multiply_8x8x4(Tile<double>& d, double a, double b) {
#ifdef __HIPCC__
  d.entry[0] = __builtin_amdgcn_mfma_f64_4x4x4f64(a, b, d.entry[0], 0, 0, 0);
#else
  asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0,%1}, {%2}, {%3}, {%0,%1};"
      : "+d"(d.entry[0]), "+d"(d.entry[1])
      : "d"(a), "d"(b));
#endif
}

SEMIPIC_DEVICE void multiply_8x8(Tile<double>& d, Two<double> a, Two<double> b) {
  multiply_8x8x4(d, a.first, b.first);
  multiply_8x8x4(d, a.second, b.second);
}

/// Two tiles that share B. Hopper has one instruction for this.
SEMIPIC_DEVICE void multiply_16x8(Tile<double>& upper, Tile<double>& lower, Two<double> a_upper,
                                  Two<double> a_lower, Two<double> b) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  asm("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
      : "+d"(upper.entry[0]), "+d"(upper.entry[1]), "+d"(lower.entry[0]), "+d"(lower.entry[1])
      : "d"(a_upper.first), "d"(a_lower.first), "d"(a_upper.second), "d"(a_lower.second), "d"(b.first),
        "d"(b.second));
#else
  multiply_8x8(upper, a_upper, b);
  multiply_8x8(lower, a_lower, b);
#endif
}

#ifdef __HIPCC__
inline constexpr bool has_tf32 = false;
// Declared so that templates may name it; gfx90a has no such instruction.
__device__ void multiply_16x8(Tile<float>& upper, Tile<float>& lower, Two<float> a_upper, Two<float> a_lower,
                              Two<float> b);
#else
inline constexpr bool has_tf32 = true;

/// The tensor cores would truncate, which biases every product downwards.
SEMIPIC_DEVICE unsigned rounded_to_tf32(float value) {
  unsigned bits;
  asm("cvt.rna.tf32.f32 %0, %1;" : "=r"(bits) : "f"(value));
  return bits;
}

/// Half of a 16 x 16 x 8 TF32 tile, with FP32 accumulation.
SEMIPIC_DEVICE void multiply_16x8(Tile<float>& upper, Tile<float>& lower, Two<float> a_upper,
                                  Two<float> a_lower, Two<float> b) {
  asm("mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, "
      "{%0,%1,%2,%3};"
      : "+f"(upper.entry[0]), "+f"(upper.entry[1]), "+f"(lower.entry[0]), "+f"(lower.entry[1])
      : "r"(rounded_to_tf32(a_upper.first)), "r"(rounded_to_tf32(a_lower.first)),
        "r"(rounded_to_tf32(a_upper.second)), "r"(rounded_to_tf32(a_lower.second)),
        "r"(rounded_to_tf32(b.first)), "r"(rounded_to_tf32(b.second)));
}
#endif

/// Row padding that keeps the matrix cores' operand loads free of bank conflicts.
inline constexpr int tile_padding = 8;

/// A row for each quantity and a column for each lane's particle. Lanes write their own columns, and then
/// read whichever entries a product needs.
template <class Real, int rows, int padding = tile_padding>
struct alignas(16) Staging {
  static constexpr int stride = warp::size + padding;
  static constexpr int size = rows * stride;

  Real value[size];

  SEMIPIC_DEVICE void put(int row, Real quantity) { value[row * stride + warp::lane()] = quantity; }
  /// `particle` is even.
  SEMIPIC_DEVICE Two<Real> two(int row, int particle) const {
    return *reinterpret_cast<const Two<Real>*>(value + row * stride + particle);
  }
  /// This lane's part of the batch that starts at particle `first`.
  SEMIPIC_DEVICE Two<Real> operand(int row, int first) const {
    return two(row, first + 2 * Lanes::depth(warp::lane()));
  }
};

}  // namespace semipic
