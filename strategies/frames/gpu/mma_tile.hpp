// The matrix-core instructions, and the table in shared memory that feeds them. A call contracts over eight
// particles, of which a lane supplies two.
#pragma once

#include "lib/exec/ptx.hpp"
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
  detail::ptx::mma_m8n8k4(d.entry[0], d.entry[1], a, b);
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
  detail::ptx::mma_m16n8k8(upper.entry[0], upper.entry[1], lower.entry[0], lower.entry[1], a_upper.first,
                           a_lower.first, a_upper.second, a_lower.second, b.first, b.second);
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
#define SEMIPIC_WITH_TF32_TILES

inline constexpr bool has_tf32 = true;

/// The tensor cores would truncate, which biases every product downwards.
SEMIPIC_DEVICE unsigned rounded_to_tf32(float value) { return detail::ptx::cvt_rna_tf32(value); }

/// The bare instruction, with its registers in the order of the PTX manual. It truncates the operands to
/// TF32.
SEMIPIC_DEVICE void multiply_16x8x8(float (&d)[4], const float (&a)[4], float b0, float b1) {
  const auto bits = [](float value) { return static_cast<unsigned>(__float_as_int(value)); };
  detail::ptx::mma_m16n8k8(d[0], d[1], d[2], d[3], bits(a[0]), bits(a[1]), bits(a[2]), bits(a[3]), bits(b0),
                           bits(b1));
}

/// Half of a 16 x 16 x 8 TF32 tile, with FP32 accumulation.
SEMIPIC_DEVICE void multiply_16x8(Tile<float>& upper, Tile<float>& lower, Two<float> a_upper,
                                  Two<float> a_lower, Two<float> b) {
  detail::ptx::mma_m16n8k8(upper.entry[0], upper.entry[1], lower.entry[0], lower.entry[1],
                           rounded_to_tf32(a_upper.first), rounded_to_tf32(a_lower.first),
                           rounded_to_tf32(a_upper.second), rounded_to_tf32(a_lower.second),
                           rounded_to_tf32(b.first), rounded_to_tf32(b.second));
}
#endif

/// Row padding that keeps the matrix cores' operand loads free of bank conflicts.
inline constexpr int tile_padding = 8;

/// A row for each quantity and a column for each lane's particle. Lanes write their own columns, and then
/// read whichever entries a product needs. The detour is needed because a lane works out every quantity of
/// one particle, while the instruction wants from it one quantity of two particles:
///
///   particle    0  1     2  3     4  5     6  7     8 ... 31
///   row 0     [lane 0] [lane 1] [lane 2] [lane 3]   later batches, then the padding
///   row 1     [lane 4] [lane 5] [lane 6] [lane 7]
///   ...
///
/// That is who reads the first batch, on NVIDIA. In FP64 these eight lanes read 64 bytes of each of two rows.
/// Unpadded rows would start in the same bank, and the padding moves the second to the other half of them.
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
